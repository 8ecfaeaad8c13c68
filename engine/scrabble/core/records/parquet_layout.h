// Finds the pages of a Parquet file. Arrow could give each column's place, but asking it from
// Python aborts the process if the footer is damaged.
#pragma once

#include <map>

#include "records/byte_cursor.h"

namespace rackmill {

struct PageHeader {
  int encoding;  // as Parquet numbers them
  size_t count, size;
  uint32_t crc;
  size_t start, end;  // of its compressed bytes, in the file
};

// By column. Throws InputError unless the file has one row group, zstd, CRCs and version 1 pages.
std::map<std::string, std::vector<PageHeader>> find_pages(Bytes file,
                                                          const std::vector<std::string>& columns);

}  // namespace rackmill
