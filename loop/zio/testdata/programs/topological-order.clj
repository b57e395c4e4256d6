(require '[clojure.set :as set])
(defn order [needs]
  (loop [needs needs done []]
    (let [ready (sort (keep (fn [[task before]] (when (empty? before) task)) needs))]
      (cond (empty? needs) done
            (empty? ready) :cycle
            :else (recur (update-vals (apply dissoc needs ready) #(set/difference % (set ready)))
                         (into done ready))))))
(prn (order {:ship #{:test :docs} :test #{:build} :docs #{} :build #{}}) (order {:a #{:b} :b #{:a}}))
