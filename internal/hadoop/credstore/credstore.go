// Package credstore reads the JCEKS files in which "hadoop credential" keeps secrets.
//
// Such a file has a magic number, a version, a count of entries, the entries, and a SHA-1 of the password and all that.
// An entry for a secret is a serialised Java object, which holds another that is encrypted with the password.
package credstore

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// MaxSize is the size of the largest file that Parse reads.
const MaxSize = 1 << 20

const (
	magic         = 0xcececece
	maxIterations = 5_000_000 // This is Java's limit too.

	privateKeyEntry  = 1
	certificateEntry = 2
	secretEntry      = 3
)

// ErrPassword reports that a file's checksum is not right for the password.
var ErrPassword = errors.New("the password is wrong, or the file is damaged")

var errCorrupt = errors.New("the file is corrupt")

// A Store is a parsed file. Its secrets are decrypted only when they are asked for, since that is slow by design.
type Store struct {
	password string
	sealed   map[string]object
}

// Parse checks a file against its password, and finds its secrets.
func Parse(file []byte, password string) (*Store, error) {
	if len(file) > MaxSize {
		return nil, fmt.Errorf("the file is larger than %d bytes", MaxSize)
	}
	if len(file) < 12+sha1.Size || binary.BigEndian.Uint32(file) != magic || binary.BigEndian.Uint32(file[4:]) != 2 {
		return nil, errors.New("it is not a JCEKS file of version 2")
	}
	body := file[:len(file)-sha1.Size]
	if !bytes.Equal(checksum(body, password), file[len(body):]) {
		return nil, ErrPassword
	}
	s, d := &Store{password: password, sealed: map[string]object{}}, &decoder{rest: body[8:]}
	for count := d.number(4); count > 0 && !d.failed; count-- {
		kind, alias := d.number(4), d.text()
		d.take(8) // This is the entry's date.
		switch kind {
		case secretEntry:
			s.sealed[alias] = d.stream()
		case privateKeyEntry:
			d.take(d.number(4))
			for chain := d.number(4); chain > 0 && !d.failed; chain-- {
				d.skipCertificate()
			}
		case certificateEntry:
			d.skipCertificate()
		default:
			d.failed = true
		}
	}
	if d.failed {
		return nil, errCorrupt
	}
	return s, nil
}

func checksum(body []byte, password string) []byte {
	var salt []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		salt = binary.BigEndian.AppendUint16(salt, unit)
	}
	sum := sha1.Sum(slices.Concat(salt, []byte("Mighty Aphrodite"), body))
	return sum[:]
}

func (d *decoder) skipCertificate() {
	d.text()
	d.take(d.number(4))
}

// Secret returns the secret with the given alias, in whichever letter case, and whether there is one.
func (s *Store) Secret(alias string) (secret string, found bool, err error) {
	sealed, found := s.sealed[strings.ToLower(alias)]
	if !found {
		return "", false, nil
	}
	if algorithm, _ := sealed["sealAlg"].(string); algorithm != "PBEWithMD5AndTripleDES" {
		return "", true, fmt.Errorf("%s is encrypted with the unknown algorithm %q", alias, algorithm)
	}
	parameters, _ := sealed["encodedParams"].([]byte)
	encrypted, _ := sealed["encryptedContent"].([]byte)
	d := &decoder{rest: decrypt(encrypted, parameters, s.password)}
	key, ok := d.stream()["key"].([]byte)
	if !ok || d.failed {
		return "", true, fmt.Errorf("%s cannot be decrypted: %w", alias, ErrPassword)
	}
	return string(key), true, nil
}

// decrypt undoes Java's PBEWithMD5AndTripleDES, and leaves the padding on. It returns nil for what that cannot have made.
func decrypt(encrypted, parameters []byte, password string) []byte {
	var p struct {
		Salt       []byte
		Iterations int
	}
	_, err := asn1.Unmarshal(parameters, &p)
	if err != nil || len(p.Salt) != 8 || p.Iterations < 1 || p.Iterations > maxIterations || len(encrypted)%des.BlockSize != 0 {
		return nil
	}
	// Each half of the salt gives half of the key and the initial vector.
	var derived []byte
	for half := range slices.Chunk(p.Salt, 4) {
		sum, input := md5.Sum(slices.Concat(half, []byte(password))), []byte(nil)
		for range p.Iterations - 1 {
			input = append(append(input[:0], sum[:]...), password...)
			sum = md5.Sum(input)
		}
		derived = append(derived, sum[:]...)
	}
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return nil
	}
	plain := make([]byte, len(encrypted))
	cipher.NewCBCDecrypter(block, derived[24:]).CryptBlocks(plain, encrypted)
	return plain
}
