(defn merge-intervals [intervals]
  (reduce (fn [merged [start end :as interval]]
            (let [[last-start last-end] (peek merged)]
              (if (some-> last-end (>= start))
                (conj (pop merged) [last-start (max end last-end)])
                (conj merged interval))))
          [] (sort intervals)))
(prn (merge-intervals [[8 10] [1 3] [2 6] [15 18] [6 7] [16 17]]))
