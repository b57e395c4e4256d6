package zio

// queue is the items of a vector from front on. It grows at the back and shrinks at the front.
type queue struct {
	mark
	items *vector
	front int
}

func (in *Interp) queue(items *vector, front int) *queue {
	held := in.hold(items)
	in.alloc(objectSize)
	in.pop(held)
	return &queue{items: items, front: front}
}

// dequeue copies what is left once that is less than half, so that the items that have gone become garbage.
func (in *Interp) dequeue(q *queue) *queue {
	front := min(q.front+1, q.items.count)
	if 2*front <= q.items.count {
		return in.queue(q.items, front)
	}
	return in.queue(in.vector(in.collect(in.viewFrom(q.items, front))...), 0)
}
