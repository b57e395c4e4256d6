(defn leap? [year] (condp #(zero? (mod %2 %1)) year 400 true 100 false 4 true false))
(defn day-of-year [date & {:keys [from] :or {from 1}}]
  (let [[year month day] (map #(Integer/parseInt %) (rest (re-matches #"(\d{4})-(\d\d)-(\d\d)" date)))
        lengths [31 (if (leap? year) 29 28) 31 30 31 30 31 31 30 31 30 31]]
    (apply + from (dec day) (subvec lengths 0 (dec month)))))
(prn (day-of-year "2000-03-01") (day-of-year "1900-03-01") (day-of-year "2024-12-31" :from 0))
