(def maze ["S.#....." ".##.###." "....#..." ".####.#." "......#E"])
(defn open? [cell] (#{\. \E} (get-in maze cell)))
(loop [frontier #{[0 0]} seen frontier steps 0]
  (if (some #(= \E (get-in maze %)) frontier)
    (println "out in" steps)
    (let [reached (set (for [cell frontier move [[0 1] [1 0] [0 -1] [-1 0]]
                             :let [to (mapv + cell move)]
                             :when (and (open? to) (not (seen to)))]
                         to))]
      (recur reached (into seen reached) (inc steps)))))
