// Decodes a shard's Parquet pages straight into game columns, for the training stream. Arrow's
// reader takes several times as long, since it builds each list and each string on its own.
//
// It knows only what schemas/games.py has Arrow write, and throws InputError at anything else.
#pragma once

#include <map>

#include "records/records.h"

namespace rackmill {

// A dictionary page, or a data page of version 1, decompressed.
struct Page {
  int encoding;  // as Parquet numbers them
  size_t count;
  Bytes bytes;
};

// From the pages of each column, by name; the leftover tiles are left empty.
GameColumns<Owned> decode_games(const std::map<std::string, std::vector<Page>>& columns);

}  // namespace rackmill
