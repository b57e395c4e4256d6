(def items [{:weight 3 :value 25} {:weight 2 :value 20} {:weight 1 :value 15} {:weight 4 :value 40} {:weight 5 :value 50}])
(def best
  (memoize (fn [i room]
             (if-let [{:keys [weight value]} (get items i)]
               (cond-> (best (inc i) room)
                 (<= weight room) (max (+ value (best (inc i) (- room weight)))))
               0))))
(println (map (partial best 0) (range 0 16 3)))
