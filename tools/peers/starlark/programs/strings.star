def run(n):
    text = " ".join(["word" + str(i) for i in range(n)])
    sum = 0
    for word in text.upper().split(" "):
        if word.endswith("7"):
            sum += len(word)
    return sum

result = run(30000)
