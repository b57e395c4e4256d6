(def failures (atom []))
(defmacro check [form]
  `(when-not ~form (swap! failures conj '~form)))
(defmacro defchecks [name & forms]
  `(defn ~name [] ~@(for [form forms] `(check ~form)) (count @failures)))
(defchecks arithmetic (= 2 (+ 1 1)) (< 3 2) (string? :a))
(println (arithmetic) @failures)
