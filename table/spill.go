package table

import "github.com/bobbin-mr/bobbin/internal/storage/scratch"

// A spill holds any number of queues of bytes, in bounded memory and one local file.
type spill struct {
	memory int // It is how many bytes the queues may hold between them.

	filled []*queue
	held   int
	file   scratch.File
}

// A queue has its oldest bytes in the file.
type queue struct {
	pieces []scratch.Piece
	newest []byte
}

func (s *spill) add(q *queue, record []byte) error {
	if len(q.newest) == 0 {
		s.filled = append(s.filled, q)
	}
	q.newest = append(q.newest, record...)
	if s.held += len(record); s.held < s.memory {
		return nil
	}
	for _, q := range s.filled {
		piece, err := s.file.Put(q.newest)
		if err != nil {
			return err
		}
		q.pieces, q.newest = append(q.pieces, piece), nil
	}
	s.filled, s.held = s.filled[:0], 0
	return nil
}

// drain passes a queue's bytes on in their order, in pieces that hold whole records. Nothing may be added afterwards.
func (s *spill) drain(q *queue, take func(records []byte) error) (err error) {
	var piece []byte
	for _, at := range q.pieces {
		if piece, err = s.file.Get(piece, at); err != nil {
			return err
		}
		if err := take(piece); err != nil {
			return err
		}
	}
	piece, *q = q.newest, queue{}
	return take(piece)
}

func (s *spill) close() { s.file.Close() }
