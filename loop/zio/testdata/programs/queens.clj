(defn safe? [placed col]
  (not-any? (fn [[distance other]] (or (= other col) (= (inc distance) (abs (- other col)))))
            (map-indexed vector placed)))
(defn solutions [n]
  (nth (iterate #(for [placed % col (range n) :when (safe? placed col)] (conj placed col)) [()]) n))
(println (map (comp count solutions) (range 1 8)))
(prn (first (solutions 6)))
