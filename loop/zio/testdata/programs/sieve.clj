(defn primes-below [n]
  (loop [i 2 marks (vec (repeat n true))]
    (cond (> (* i i) n) (filter marks (range 2 n))
          (marks i) (recur (inc i) (reduce #(assoc %1 %2 false) marks (range (* i i) n i)))
          :else (recur (inc i) marks))))
(let [primes (primes-below 5000)]
  (println (count primes) (take 10 primes) (last primes)))
