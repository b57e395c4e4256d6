(defn position [v x]
  {:pre [(vector? v)]}
  (loop [low 0 high (dec (count v))]
    (when (<= low high)
      (let [middle (bit-shift-right (+ low high) 1)]
        (case (compare (v middle) x)
          0 middle
          -1 (recur (inc middle) high)
          1 (recur low (dec middle)))))))
(prn (map (partial position (mapv #(* % %) (range 1000))) [0 49 50 998001]))
