(defn multiply [a b]
  (let [columns (apply mapv vector b)]
    (mapv (fn [row] (mapv #(reduce + (map * row %)) columns)) a)))
(defn power [m n]
  (cond (= n 1) m
        (even? n) (recur (multiply m m) (/ n 2))
        :else (multiply m (power m (dec n)))))
(prn (power [[1 1] [1 0]] 80))
