(def roads {:a {:b 7 :c 9 :f 14} :b {:c 10 :d 15} :c {:d 11 :f 2} :d {:e 6} :f {:e 9}})
(defn distances [from]
  (loop [queue (sorted-set [0 from]) best (sorted-map)]
    (if-let [[cost town :as entry] (first queue)]
      (if (best town)
        (recur (disj queue entry) best)
        (recur (into (disj queue entry) (for [[to length] (roads town)] [(+ cost length) to]))
               (assoc best town cost)))
      best)))
(prn (distances :a))
