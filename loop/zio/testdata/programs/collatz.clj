(defn steps [n]
  (count (take-while #(not= 1 %) (iterate #(if (even? %) (quot % 2) (inc (* 3 %))) n))))
(let [n (apply max-key steps (range 1 500))]
  (println n (steps n)))
