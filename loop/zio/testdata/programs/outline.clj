(def ^:dynamic *indent* 0)
(defn show [[title & children]]
  (println (str (apply str (repeat *indent* "  ")) "- " (name title)))
  (binding [*indent* (inc *indent*)]
    (doseq [child children] (show child))))
(print (clojure.string/upper-case (with-out-str (show [:tack [:bridle [:bit] [:reins]] [:saddle]]))))
