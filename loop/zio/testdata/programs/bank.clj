(def accounts (atom {:north 100 :south 20}))
(defn transfer! [from to amount]
  (when (< (@accounts from) amount)
    (throw (ex-info "not enough money" {:short (- amount (@accounts from))})))
  (swap! accounts #(-> % (update from - amount) (update to + amount))))
(doseq [amount [30 500 70]]
  (try (transfer! :north :south amount)
       (catch Exception e (println (.getMessage e) (ex-data e)))
       (finally (prn @accounts))))
