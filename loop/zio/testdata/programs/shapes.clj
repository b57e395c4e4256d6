(defmulti area :kind)
(defmethod area :circle [{r :radius}] (* Math/PI r r))
(defmethod area :box [{:keys [w h]}] (double (* w h)))
(doseq [shape [{:kind :circle :radius 2} {:kind :box :w 3 :h 4} {:kind :blob}]]
  (println (try (format "%8.3f" (area shape))
                (catch IllegalArgumentException e (ex-message e)))))
