(ns words.core
  (:require [clojure.string :as s :refer [lower-case]]))
(def text "The tide came in, and the tide went out. The boats stayed out.")
(doseq [[word n] (->> text lower-case (re-seq #"[a-z]+") frequencies (sort-by (juxt (comp - val) key)) (take 4))]
  (printf "%-6s %s%n" word (s/join (repeat n "*"))))
