(defn encode [text] (apply str (mapcat (juxt count first) (partition-by identity text))))
(defn decode [text]
  (clojure.string/replace text #"(\d+)(\D)" (fn [[_ n c]] (apply str (repeat (parse-long n) c)))))
(let [packed (encode "wwwwbbbxwwwwwwwwwwww")]
  (println packed (decode packed)))
