package hdfs

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// List implements store.Store.
func (h *Store) List(ctx context.Context, dir string) ([]store.Info, error) {
	return h.list(ctx, dir, false)
}

// ListWithBlocks implements store.Locator.
func (h *Store) ListWithBlocks(ctx context.Context, dir string) ([]store.Info, error) {
	return h.list(ctx, dir, true)
}

func (h *Store) list(ctx context.Context, dir string, withBlocks bool) (infos []store.Info, err error) {
	request := &hadoopproto.GetListingRequestProto{Src: &dir, StartAfter: []byte{}, NeedLocation: &withBlocks}
	for {
		var response hadoopproto.GetListingResponseProto
		if err := h.call(ctx, "getListing", request, &response); err != nil {
			return nil, err
		}
		if response.DirList == nil {
			return nil, os.ErrNotExist
		}
		for _, status := range response.DirList.PartialListing {
			if len(status.Path) == 0 {
				return nil, errors.New("not a directory")
			}
			info := infoOf(status)
			if status.Locations != nil {
				info.Blocks = blocksOf(status.Locations)
			}
			infos, request.StartAfter = append(infos, info), status.Path
		}
		if response.DirList.GetRemainingEntries() == 0 {
			slices.SortFunc(infos, store.ByPath) // The NameNode compares signed bytes.
			// A Router repeats a directory's mount points on a page to which no NameNode has added.
			return slices.CompactFunc(infos, func(a, b store.Info) bool { return a.Path == b.Path }), nil
		}
	}
}

func (h *Store) locate(ctx context.Context, p string, offset, length int64) (*hadoopproto.LocatedBlocksProto, error) {
	var response hadoopproto.GetBlockLocationsResponseProto
	request := &hadoopproto.GetBlockLocationsRequestProto{Src: &p, Offset: new(uint64(offset)), Length: new(uint64(length))}
	err := h.call(ctx, "getBlockLocations", request, &response)
	if err == nil && response.Locations == nil {
		err = os.ErrNotExist
	}
	return response.Locations, err
}

// Blocks implements store.Locator.
func (h *Store) Blocks(ctx context.Context, p string, size int64) ([]store.Block, error) {
	located, err := h.locate(ctx, p, 0, size)
	return blocksOf(located), err
}

func blocksOf(located *hadoopproto.LocatedBlocksProto) []store.Block {
	blocks := make([]store.Block, len(located.GetBlocks()))
	for i, b := range located.GetBlocks() {
		block := store.Block{Offset: int64(b.GetOffset()), Length: int64(b.GetB().GetNumBytes())}
		for _, node := range b.Locs {
			block.Hosts, block.Racks = append(block.Hosts, node.GetId().GetHostName()), append(block.Racks, node.GetLocation())
		}
		blocks[i] = block
	}
	return blocks
}
