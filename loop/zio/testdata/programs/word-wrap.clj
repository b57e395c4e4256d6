(defn wrap [width text]
  (reduce (fn [lines word]
            (let [joined (str (peek lines) " " word)]
              (if (and (seq lines) (<= (count joined) width)) (conj (pop lines) joined) (conj lines word))))
          [] (re-seq #"\S+" text)))
(doseq [line (wrap 18 "A halter is for leading a horse, and not for riding it anywhere at speed.")]
  (println (format "|%-18s|" line)))
