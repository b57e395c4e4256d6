(defn hamming [pending]
  (lazy-seq (let [n (first pending)]
              (cons n (hamming (into (disj pending n) (map #(* n %) [2 3 5])))))))
(let [numbers (hamming (sorted-set 1))]
  (println (take 15 numbers) (nth numbers 1000)))
