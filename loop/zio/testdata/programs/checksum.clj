(defn crc32 [text]
  (letfn [(shift [crc] (bit-xor (bit-shift-right crc 1) (if (odd? crc) 0xEDB88320 0)))
          (add [crc c] (nth (iterate shift (bit-xor crc (int c))) 8))]
    (bit-xor (reduce add 0xFFFFFFFF text) 0xFFFFFFFF)))
(printf "%08x %08X%n" (crc32 "123456789") (crc32 ""))
