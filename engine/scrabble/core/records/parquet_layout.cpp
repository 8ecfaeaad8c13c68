#include "records/parquet_layout.h"

namespace rackmill {
namespace {

// A value in Thrift's compact protocol.
struct Thrift {
  enum Type { kTrue = 1, kFalse, kByte, kShort, kInt, kLong, kBinary = 8, kList, kStruct = 12 };
  static constexpr int kMaxDepth = 10;

  explicit Thrift(ByteCursor& cursor, int type = kStruct, size_t field_id = 0, int depth = 0)
      : field(field_id) {
    expect_format(depth < kMaxDepth);
    if (type == kShort || type == kInt || type == kLong) {
      number = cursor.take_zigzag();
    } else if (type == kByte) {
      number = cursor.take_number(1);
    } else if (type == kBinary) {
      text = cursor.take(cursor.take_varint());
    } else if (type == kList) {
      const uint32_t tag = cursor.take_number(1);
      expect_format((tag & 15) > kFalse);
      for (uint64_t left = tag >> 4 == 15 ? cursor.take_varint() : tag >> 4; left > 0; --left) {
        items.emplace_back(cursor, tag & 15, 0, depth + 1);
      }
    } else if (type == kStruct) {
      for (size_t id = 0; const uint32_t tag = cursor.take_number(1);) {
        id = tag >> 4 ? id + (tag >> 4) : cursor.take_zigzag();
        items.emplace_back(cursor, tag & 15, id, depth + 1);
      }
    } else {
      expect_format(type == kTrue || type == kFalse);
    }
  }

  bool has(size_t id) const { return std::ranges::count(items, id, &Thrift::field) > 0; }
  // A struct's field, or with 0 a list's first item.
  const Thrift& operator[](size_t id) const {
    expect_format(has(id));
    return *std::ranges::find(items, id, &Thrift::field);
  }

  size_t field;
  uint64_t number = 0;
  Bytes text;
  std::vector<Thrift> items;
};

// The numbers that Parquet gives these fields, and some of their values.
constexpr size_t kRowGroups = 4, kChunks = 1, kChunkFacts = 3;
enum ChunkFact { kPath = 3, kCodec, kValues, kSize, kStoredSize, kData = 9, kDictionaryAt = 11 };
enum PageField { kPageSize = 2, kPageStoredSize, kCrc, kDataFacts, kDictionaryFacts = 7 };
enum PageFact { kCount = 1, kEncoding };
constexpr uint64_t kZstd = 6;

// No CRC covers a header, so each is held to the column's totals.
std::vector<PageHeader> column_pages(Bytes file, const Thrift& chunk) {
  expect_format(chunk[kCodec].number == kZstd);
  ByteCursor cursor(file);
  cursor.take(chunk[chunk.has(kDictionaryAt) ? kDictionaryAt : kData].number);
  cursor = ByteCursor(cursor.take(chunk[kStoredSize].number));
  std::vector<PageHeader> pages;
  uint64_t values = 0;
  while (!cursor.rest().empty()) {
    const Thrift header(cursor);
    const Thrift& facts = header[header.has(kDataFacts) ? kDataFacts : kDictionaryFacts];
    const uint64_t count = facts[kCount].number, size = header[kPageSize].number;
    expect_format(count <= std::min<uint64_t>(chunk[kValues].number, INT32_MAX) &&
                  size <= std::min<uint64_t>(chunk[kSize].number, INT32_MAX));
    values += header.has(kDataFacts) ? count : 0;
    const Bytes stored = cursor.take(header[kPageStoredSize].number);
    const size_t start = stored.data() - file.data();
    pages.push_back({int(facts[kEncoding].number), count, size, uint32_t(header[kCrc].number),
                     start, start + stored.size()});
  }
  expect_format(values == chunk[kValues].number && !pages.empty());
  return pages;
}

// A file ends with its footer, the footer's size, and four letters.
Thrift read_footer(Bytes file) {
  expect_format(file.size() >= 8);
  const size_t size = ByteCursor(file.last(8)).take_number(4);
  expect_format(size <= file.size() - 8);
  ByteCursor cursor(file.last(size + 8));
  return Thrift(cursor);
}

}  // namespace

std::map<std::string, std::vector<PageHeader>> find_pages(Bytes file,
                                                          const std::vector<std::string>& columns) {
  const Thrift footer = read_footer(file);
  expect_format(footer[kRowGroups].items.size() == 1);
  std::map<std::string, std::vector<PageHeader>> pages;
  for (const Thrift& chunk : footer[kRowGroups][0][kChunks].items) {
    const Bytes path = chunk[kChunkFacts][kPath][0].text;
    const std::string name(path.begin(), path.end());
    if (std::ranges::count(columns, name)) pages[name] = column_pages(file, chunk[kChunkFacts]);
  }
  expect_format(pages.size() == columns.size());
  return pages;
}

}  // namespace rackmill
