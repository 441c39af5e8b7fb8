package flow

import (
	"crypto/ecdh"
	"crypto/hpke"
	"errors"
)

// Collected rows pass through a directory that the user did not choose, and may have come from an encryption zone.
// So tasks encrypt them for a key that only the collecting process has.
var (
	kem  = hpke.DHKEM(ecdh.X25519())
	kdf  = hpke.HKDFSHA256()
	aead = hpke.AES128GCM()
)

// senderStamp marks the record before a file's first row, from which the reader derives the file's key.
const senderStamp = 0

type sealer struct {
	recordWriter
	key    hpke.PublicKey
	sender *hpke.Sender
}

func sealingFor(publicKey []byte) func(recordWriter) (recordWriter, error) {
	return func(files recordWriter) (recordWriter, error) {
		key, err := kem.NewPublicKey(publicKey)
		return &sealer{recordWriter: files, key: key}, err
	}
}

func (s *sealer) Write(stamp int32, encoded []byte) (err error) {
	if s.sender == nil {
		var opening []byte
		if opening, s.sender, err = hpke.NewSender(s.key, kdf, aead, nil); err != nil {
			return err
		}
		if err := s.recordWriter.Write(senderStamp, opening); err != nil {
			return err
		}
	}
	sealed, err := s.sender.Seal(nil, encoded)
	if err != nil {
		return err
	}
	return s.recordWriter.Write(stamp, sealed)
}

// An opener reads what sealers wrote, in the same order.
type opener struct {
	key       hpke.PrivateKey
	recipient *hpke.Recipient
}

func (o *opener) open(stamp int32, sealed []byte) (encoded []byte, isRow bool, err error) {
	switch {
	case stamp == senderStamp:
		o.recipient, err = hpke.NewRecipient(sealed, o.key, kdf, aead, nil)
		return nil, false, err
	case o.recipient == nil:
		return nil, false, errors.New("a file of collected rows has lost its start")
	}
	encoded, err = o.recipient.Open(nil, sealed)
	return encoded, err == nil, err
}
