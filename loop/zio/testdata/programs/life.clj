(defn neighbours [[x y]]
  (for [dx [-1 0 1] dy [-1 0 1] :when (not= 0 dx dy)] [(+ x dx) (+ y dy)]))
(defn step [cells]
  (set (for [[cell n] (frequencies (mapcat neighbours cells))
             :when (or (= n 3) (and (= n 2) (cells cell)))]
         cell)))
(let [cells (nth (iterate step #{[1 0] [2 1] [0 2] [1 2] [2 2]}) 8)]
  (dotimes [y 6]
    (println (apply str (for [x (range 6)] (if (cells [x y]) \# \.))))))
