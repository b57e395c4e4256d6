(let [t (transient [])] (dotimes [i 3] (conj! t i)) (persistent! t)) ;=> [0 1 2]
(let [t (transient {:a 1})] (assoc! t :b 2) [(count t) (get t :b) (:a t) (t :c 0) (contains? t :b) (persistent! (dissoc! t :a))]) ;=> [2 2 1 0 true {:b 2}]
(let [t (transient [1 2])] [(nth t 1) (t 0) (persistent! (pop! t))]) ;=> [2 1 [1]]
(persistent! (disj! (transient #{1 2}) 1)) ;=> #{2}
(transient '(1)) ;=> throws
(conj! [] 1) ;=> throws
(mapv vec [(long-array 2) (double-array [1 2]) (boolean-array 2 true) (int-array 3 [7]) (char-array "ab") (object-array 1) (long-array 2 5)]) ;=> [[0 0] [1.0 2.0] [true true] [7 0 0] [\a \b] [nil] [5 5]]
(let [a (long-array 3) b (aclone a)] [(aset a 1 5) (aget a 1) (aget b 1) (alength a) (count a) (reduce + a) (seq a)]) ;=> [5 5 0 3 3 5 (0 5 0)]
(let [a (make-array Long/TYPE 2 3)] (aset a 1 2 7) [(aget a 1 2) (mapv vec a)]) ;=> [7 [[0 0 0] [0 0 7]]]
(let [a (to-array-2d [[1 2] [3]]) [row] a] [(aget a 1 0) (vec row) (sort (into-array [2 1]))]) ;=> [3 [1 2] (1 2)]
(aset (long-array 2) 2 1) ;=> throws
(aget (long-array 2) -1) ;=> throws
(= (long-array 1) (long-array 1)) ;=> false
(let [q (into clojure.lang.PersistentQueue/EMPTY [1 2 3])] [(peek q) (seq (pop q)) (count q) (= q [1 2 3]) (vec (conj (pop (pop q)) 4)) (contains? #{[1 2 3]} q)]) ;=> [1 (2 3) 3 true [3 4] true]
(let [q (clojure.lang.PersistentQueue/EMPTY)] [(peek q) (empty? (pop q)) (seq q) (sequential? q) (peek (conj (empty (conj q 1)) 2 3))]) ;=> [nil true nil true 2]
(loop [q (conj clojure.lang.PersistentQueue/EMPTY 1) n 0] (if (< n 500) (recur (conj (pop q) (inc (peek q)) n) (inc n)) [(count q) (peek q) (reduce + q)])) ;=> [501 249 125251]
[(.lastIndexOf "abca" "a") (vec (.split "a,b" ",")) (.matches "ab" "a.") (.repeat "ab" 2) (.equalsIgnoreCase "a" "A") (.compareTo "a" "b")] ;=> [3 ["a" "b"] true "abab" true -1]
[(.contains [1 2] 2) (.contains "ab" "c") (String. (.toCharArray "ab")) (String/join "," ["a" "b"])] ;=> [true false "ab" "a,b"]
[(Character/toString \a) (Character/forDigit 11 16) (Long/compare 1 2) (Integer/signum -5) (Float/parseFloat "1.5")] ;=> ["a" \b -1 -1 1.5]
[(java.lang.Math/sqrt 4) (java.lang.Integer/parseInt "3") (Math/log1p 0) (Math/sinh 0) (Math/cosh 0)] ;=> [2.0 3 0.0 0.0 1.0]
[(str (* (bigint 5) (bigint "2"))) (unchecked-int 4294967295) (pmap inc [1 2]) (vec (eduction (map inc) (filter odd?) [1 2]))] ;=> ["10" -1 (2 3) [3]]
[(qualified-keyword? :a/b) (simple-keyword? :a/b) (qualified-symbol? 'a) (simple-symbol? 'a) (clojure.set/rename #{{:a 1}} {:a :b})] ;=> [true false false true #{{:b 1}}]
