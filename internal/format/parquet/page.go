package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/bobbin-mr/bobbin/internal/format/column"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A page is a data page, decoded.
type page struct {
	entries int
	rep     []uint8
	def     []uint8       // It is empty if every entry has a value and the column is not repeated.
	values  column.Vector // Its Dict is set if the page has indexes.
}

// A pager reads the pages of one chunk. The scratch memory is shared by a file's pagers.
type pager struct {
	*node
	file    *File
	scratch *scratch
	meta    *chunkMeta

	window     []byte // The file's bytes from windowAt, in own or in the scanner's buffer.
	windowAt   int64
	own        []byte
	readSize   int
	dict       *column.Vector
	dictMemory column.Vector
	longest    int // The bytes of the dictionary's longest value.
}

type scratch struct {
	plain  []byte
	levels []int32
}

// fetch returns at least n bytes from offset on, unless the file ends first.
func (p *pager) fetch(offset int64, n int) ([]byte, error) {
	n = int(min(int64(n), p.file.size-offset))
	if skip := offset - p.windowAt; skip >= 0 && skip+int64(n) <= int64(len(p.window)) {
		return p.window[skip:], nil
	}
	var kept []byte // With these kept, each read starts where the last one ended, and so can be foretold.
	if skip := offset - p.windowAt; skip >= 0 && skip < int64(len(p.window)) {
		kept = p.window[skip:]
	}
	next := p.readFrom(offset + int64(len(kept)))
	p.own = resize(p.own, max(n, len(kept)+int(next.Length)))
	copy(p.own, kept)
	p.window, p.windowAt = p.own, offset
	err := p.file.readAt(p.window[len(kept):], next.Offset)
	store.Prefetch(p.file.source, store.Forecast{Ranges: []store.Range{p.readFrom(offset + int64(len(p.window)))}})
	return p.window, err
}

// readFrom is what the pager reads next if it has the chunk's bytes up to offset.
func (p *pager) readFrom(offset int64) store.Range {
	return store.Range{Offset: offset, Length: max(0, min(int64(p.readSize), p.meta.start()+p.meta.Size-offset))}
}

func (p *pager) readHeader(offset int64) (h format.PageHeader, size int, err error) {
	for n := 1; ; {
		data, err := p.fetch(offset, n)
		if err != nil {
			return h, 0, err
		}
		h = format.PageHeader{}
		if size, err = decodeThrift(data, &h); err == nil {
			return h, size, nil
		}
		// A header has no stated length, and statistics can make it long.
		if int64(len(data)) >= min(p.file.limit, p.file.size-offset) {
			return h, 0, corrupt("its header", err)
		}
		n = max(4*len(data), 1024)
	}
}

// read returns a page's header, its stored bytes, and the offset of the next page.
func (p *pager) read(offset int64) (h format.PageHeader, body []byte, next int64, err error) {
	h, headerSize, err := p.readHeader(offset)
	if err != nil {
		return h, nil, 0, err
	}
	size := int(h.CompressedPageSize)
	next = offset + int64(headerSize+size)
	if larger := int64(max(h.CompressedPageSize, h.UncompressedPageSize)); larger > p.file.limit {
		return h, nil, 0, p.file.tooLarge("a page", larger)
	}
	if size < 0 || h.UncompressedPageSize < 0 || next > p.file.size {
		return h, nil, 0, corrupt("its header", "it states more than the file holds")
	}
	if body, err = p.fetch(offset+int64(headerSize), size); err != nil {
		return h, nil, 0, err
	}
	if body = body[:size]; h.CRC != 0 && crc32.ChecksumIEEE(body) != uint32(h.CRC) {
		return h, nil, 0, corrupt("it", "its checksum does not match")
	}
	return h, body, next, nil
}

// expand decompresses into the scratch memory. The first stored bytes are not compressed.
func (p *pager) expand(h *format.PageHeader, body []byte, stored int) ([]byte, error) {
	size := int(h.UncompressedPageSize)
	if stored < 0 || stored > min(len(body), size) {
		return nil, errPageSize
	}
	p.scratch.plain = resize(p.scratch.plain, size+padding)
	plain := p.scratch.plain[:size]
	if copy(plain, body[:stored]); stored == size {
		return plain, nil // A page of nothing but NULLs may have no stream to decompress.
	}
	return plain, decompress(p.meta.Codec, plain[stored:], body[stored:])
}

// load decodes the first data page from offset on, and returns the offset of the page after it.
func (p *pager) load(to *page, offset, entriesLeft int64) (next int64, err error) {
	for ; ; offset = next {
		var h format.PageHeader
		var body []byte
		h, body, next, err = p.read(offset)
		switch {
		case err != nil:
		case h.Type == format.DictionaryPage && p.dict == nil:
			err = p.decodeDictionary(&h, body)
		case h.Type == format.DataPage || h.Type == format.DataPageV2:
			if err = p.decodePage(to, &h, body, entriesLeft); err == nil {
				return next, nil
			}
		case h.Type != format.IndexPage:
			err = corrupt("its header", fmt.Sprint("it has the type ", h.Type))
		}
		if err != nil {
			return 0, fmt.Errorf("the page at offset %d: %w", offset, err)
		}
	}
}

func (p *pager) decodeDictionary(h *format.PageHeader, body []byte) error {
	count := int(h.DictionaryPageHeader.V.NumValues)
	plain, err := p.expand(h, body, 0)
	if err == nil && count < 0 {
		err = errShort
	}
	if p.dictMemory.Reset(); err == nil {
		err = p.decodePlain(&p.dictMemory, plain, count)
	}
	if err != nil {
		return corrupt("it", err)
	}
	p.dict, p.longest = new(p.dictMemory), 0
	p.dict.Len = count
	for i := range len(p.dict.Offsets) - 1 {
		p.longest = max(p.longest, len(p.dict.Bytes(i)))
	}
	return p.checkZone(p.dict.Ints)
}

func (p *pager) decodePage(to *page, h *format.PageHeader, body []byte, entriesLeft int64) (err error) {
	v1, v2 := &h.DataPageHeader.V, &h.DataPageHeaderV2.V
	entries, encoding := v1.NumValues, v1.Encoding
	if h.Type == format.DataPageV2 {
		entries, encoding = v2.NumValues, v2.Encoding
	}
	if entries < 0 || int64(entries) > entriesLeft {
		return corrupt("its header", "it states more than its column holds")
	}
	if int64(entries) > p.file.limit {
		return p.file.tooLarge("a page", int64(entries))
	}
	to.entries = int(entries)
	var values []byte
	if h.Type == format.DataPage {
		values, err = p.decodeLevelsV1(to, h, body)
	} else {
		values, err = p.decodeLevelsV2(to, h, body)
	}
	if err != nil {
		return corrupt("it", err)
	}
	to.values.Reset()
	switch count := p.countValues(to.def, to.entries); {
	case count == 0:
	case encoding == plainDictionary || encoding == format.RLEDictionary:
		err = p.decodeIndexes(&to.values, values, count)
	default:
		err = p.decodeValues(&to.values, encoding, values, count, p.file.limit)
	}
	if err != nil {
		return corrupt("it", err)
	}
	return p.checkZone(to.values.Ints)
}

func (n *node) countValues(def []uint8, entries int) int {
	for _, level := range def {
		if level < n.def {
			entries--
		}
	}
	return entries
}

func (p *pager) decodeIndexes(v *column.Vector, src []byte, count int) (err error) {
	if p.dict == nil || len(src) == 0 {
		return errors.New("it needs a dictionary and indexes, and lacks one of them")
	}
	if v.Index, err = decodeHybrid(v.Index, src[1:], int(src[0]), count); err != nil {
		return err
	}
	v.Dict = p.dict
	size := uint32(p.dict.Len)
	for _, i := range v.Index {
		if uint32(i) >= size {
			return errors.New("an index is outside the dictionary")
		}
	}
	return nil
}

func (p *pager) decodeLevelsV1(to *page, h *format.PageHeader, body []byte) (rest []byte, err error) {
	if rest, err = p.expand(h, body, 0); err != nil {
		return nil, err
	}
	next := func(dst []uint8, most uint8, encoding format.Encoding) []uint8 {
		var src []byte
		switch {
		case err != nil || most == 0:
		case encoding == format.BitPacked:
			dst, rest, err = decodeOldLevels(dst, rest, most, to.entries)
			return dst
		default:
			if src, rest, err = cutSized(rest); err == nil {
				dst, err = p.decodeLevels(dst, src, most, to.entries)
				return dst
			}
		}
		return dst[:0]
	}
	to.rep = next(to.rep, p.rep, h.DataPageHeader.V.RepetitionLevelEncoding)
	to.def = next(to.def, p.def, h.DataPageHeader.V.DefinitionLevelEncoding)
	return rest, err
}

func (p *pager) decodeLevelsV2(to *page, h *format.PageHeader, body []byte) (rest []byte, err error) {
	v2 := &h.DataPageHeaderV2.V
	repSize, defSize := int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)
	stored := repSize + defSize
	if v2.IsCompressed.Valid && !v2.IsCompressed.V {
		stored = len(body)
	}
	if rest, err = p.expand(h, body, stored); err != nil {
		return nil, err
	}
	if repSize < 0 || defSize < 0 || repSize+defSize > len(rest) {
		return nil, errPageSize
	}
	if to.rep, err = p.decodeLevels(to.rep, rest[:repSize], p.rep, to.entries); err != nil {
		return nil, err
	}
	to.def, err = p.decodeLevels(to.def, rest[repSize:][:defSize], p.def, to.entries)
	return rest[repSize+defSize:], err
}

func (p *pager) decodeLevels(dst []uint8, src []byte, most uint8, n int) (_ []uint8, err error) {
	if most == 0 || p.rep == 0 && isOneRun(src, most, n) {
		return dst[:0], nil
	}
	if p.scratch.levels, err = decodeHybrid(p.scratch.levels, src, bits.Len8(most), n); err != nil {
		return nil, err
	}
	dst = resize(dst, n)
	for i, level := range p.scratch.levels {
		if dst[i] = uint8(level); dst[i] > most {
			return nil, errors.New("a level is deeper than its column")
		}
	}
	return dst, nil
}

// decodeOldLevels decodes BIT_PACKED, which fills each byte from its highest bit.
func decodeOldLevels(dst, src []byte, most uint8, n int) (levels, rest []byte, err error) {
	width := bits.Len8(most)
	size := (n*width + 7) / 8
	if size > len(src) {
		return nil, nil, errShort
	}
	dst = resize(dst, n)
	clear(dst)
	for bit := range n * width {
		dst[bit/width] = dst[bit/width]<<1 | src[bit/8]>>(7-bit%8)&1
	}
	return dst, src[size:], nil
}
