;; Reads [kind text] pairs from standard input, and prints Clojure's answer to
;; each, followed by a NUL. Each case gets a fresh namespace called user.
(ns oracle (:require [clojure.set] [clojure.string] [clojure.walk]))

(defn in-fresh-namespace [work]
  (remove-ns 'user)
  (binding [*ns* (create-ns 'user)]
    (refer-clojure)
    (work)))

(defn expression [text]
  (alias 'str 'clojure.string)
  (try (pr-str (eval (read-string text)))
       (catch Throwable _ "throws")))

(defn program [text] (with-out-str (load-string text)))

(doseq [[kind text] (take-while some? (repeatedly #(read *in* false nil)))]
  (print (in-fresh-namespace #(({:expression expression :program program} kind) text)))
  (print (char 0)))

(flush)
