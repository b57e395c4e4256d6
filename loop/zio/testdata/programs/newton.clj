(defn root [x]
  (->> (iterate #(/ (+ % (/ x %)) 2) 1.0)
       (partition 2 1)
       (drop-while (fn [[a b]] (> (Math/abs (- a b)) 1e-12)))
       first
       second))
(prn (map root [2 81 1e-6 1e15]))
