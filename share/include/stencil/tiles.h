// Part of runtime.h: the sizes of tiles, from the caches and threads of the machine that runs them.
#ifndef STENCIL_TILES_H
#define STENCIL_TILES_H
#pragma GCC system_header

// A nest with fewer operations than this runs on the calling thread.
#ifndef STENCIL_MIN_WORK
#define STENCIL_MIN_WORK 100000
#endif

static inline int stencil_worth_threads(long points_, long operations_) {
  return points_ > STENCIL_MIN_WORK / operations_;
}

// A whole call with so few takes some microseconds, of which even a team of one would add a tenth.
static inline int stencil_is_small(double operations_) { return operations_ < STENCIL_MIN_WORK; }

// Of a loop whose iterations differ in their work, so that the threads end at about the same time.
static inline long stencil_chunk_size(long iterations_) {
  return stencil_max(iterations_ / 32 / stencil_threads(), 1);
}

// Caches

extern void* stencil_fopen(const char*, const char*) STENCILCC_SYMBOL("fopen");
extern int stencil_fscanf(void*, const char*, ...) STENCILCC_SYMBOL("fscanf");
extern int stencil_fclose(void*) STENCILCC_SYMBOL("fclose");

// The bytes of the second or third level that one core can use. sysconf() counts a whole socket's.
STENCIL_SMALL static long stencil_read_cache_level(int level_) {
  long kibibytes_ = 0;
  void* file_ = stencil_fopen(level_ == 2 ? "/sys/devices/system/cpu/cpu0/cache/index2/size"
                                          : "/sys/devices/system/cpu/cpu0/cache/index3/size",
                              "re");
  if (!file_ || stencil_fscanf(file_, "%ldK", &kibibytes_) != 1 || kibibytes_ < 1)
    kibibytes_ = level_ == 2 ? 1024 : 16384;
  if (file_) stencil_fclose(file_);
  return kibibytes_ << 10;
}

static inline long stencil_cache_level(int level_) {
  static long cached_[2];
  long bytes_ = __atomic_load_n(&cached_[level_ - 2], __ATOMIC_RELAXED);
  if (!bytes_) {
    bytes_ = stencil_read_cache_level(level_);
    __atomic_store_n(&cached_[level_ - 2], bytes_, __ATOMIC_RELAXED);
  }
  return bytes_;
}

// What a tile's working set may take of one core's cache, and the caches that the team shares: a
// large one spans several of the third level.
#ifdef STENCIL_CACHE_BYTES
#define STENCIL_LEAST_CACHE_BYTES STENCIL_CACHE_BYTES
#define STENCIL_THIRD_LEVEL_BYTES (4L * STENCIL_CACHE_BYTES)
#define STENCIL_SHARED_CACHE_BYTES STENCIL_THIRD_LEVEL_BYTES
#else
#define STENCIL_LEAST_CACHE_BYTES (256L << 10)
#define STENCIL_CACHE_BYTES (stencil_cache_level(2) / 2)
#define STENCIL_THIRD_LEVEL_BYTES stencil_cache_level(3)
#define STENCIL_SHARED_CACHE_BYTES \
  stencil_max(STENCIL_THIRD_LEVEL_BYTES, 2 * stencil_cache_level(2) * stencil_threads())
#endif

// Whether that many cells fit the caches that are near enough to keep a plain loop busy. A domain
// that fits any core's own is told without asking for the sizes, which takes some 30 microseconds.
static inline int stencil_stays_cached(long cells_, long cell_) {
  if (cells_ <= STENCIL_LEAST_CACHE_BYTES / cell_) return 1;
  const long own_ = STENCIL_CACHE_BYTES * stencil_threads();
  return cells_ <= stencil_min(16 * own_, stencil_max(STENCIL_THIRD_LEVEL_BYTES / 2, own_)) / cell_;
}

// The least length of a row, or other run of work, that is worth its overhead.
#ifdef STENCIL_MIN_TILE
#define STENCIL_AT_LEAST(length) STENCIL_MIN_TILE
#else
#define STENCIL_AT_LEAST(length) (length)
#endif

// Tiles

// How many times that many doubles fit the cache.
static inline long stencil_cache_holds(long elements_) {
  return STENCIL_CACHE_BYTES / 8 / stencil_max(elements_, 1);
}

// Cuts `length` into even tiles of up to `most`, and into no more than tiles of `least` would be.
// They are as large as they can be while the threads still get equal shares of them, counted across
// `others` iterations of outer loops.
static inline long stencil_tile_size(long length_, long others_, long least_, long most_) {
  const long threads_ = stencil_threads();
  least_ = STENCIL_AT_LEAST(least_);
  if (length_ <= least_ || others_ <= 0) return stencil_max(stencil_min(length_, least_), 1);
  long tiles_ = (length_ - 1) / stencil_max(most_, least_) + 1;
  while (others_ * tiles_ < 8 * threads_ && others_ * tiles_ % threads_ != 0) ++tiles_;
  const long size_ = (length_ - 1) / stencil_min(tiles_, (length_ - 1) / least_ + 1) + 1;
  return size_ < 64 ? size_ : (size_ + 15) / 16 * 16;  // Whole vectors.
}

// Whole cache lines, and an odd number of them, lest the rows share a few sets of the cache.
static inline long stencil_ring_row_length(long elements_, long lanes_) {
  return ((stencil_max(elements_, 1) + lanes_ - 1) / lanes_ | 1) * lanes_;
}

// Slabs of columns. Each column has that many doubles, and the fields' levels lie `level_bytes`
// apart.

// Levels that lie whole pages apart share the sets of each cache, so that prefetching one evicts
// another.
static inline long stencil_levels_collide(long level_bytes_) { return level_bytes_ % 4096 == 0; }

// Where levels collide, only the processor's own prefetcher helps. It needs runs of two pages, even
// if the slab then lies in the third level.
static inline long stencil_slab_area(long elements_, long level_bytes_) {
  const long near_ = stencil_cache_holds(elements_);
  if (!stencil_levels_collide(level_bytes_)) return near_;
  return stencil_max(near_, stencil_min(8 * near_, 1024));
}

// In each of its rows.
static inline long stencil_slab_columns(long rows_, long columns_, long elements_,
                                        long level_bytes_) {
  const long most_ = stencil_slab_area(elements_, level_bytes_);
  const long width_ = stencil_tile_size(columns_, rows_, 64, most_);
  return width_ < 64 ? width_ : stencil_ring_row_length(width_, 8);
}

static inline long stencil_slab_rows(long rows_, long width_, long elements_, long level_bytes_) {
  const long most_ = (stencil_slab_area(elements_, level_bytes_) + width_ / 2) / width_;
  return stencil_tile_size(rows_, 1, 1, most_);
}

// Skewed tiles, which skew.h walks through.

// A strip for each thread, but none so thin that the seams on its two sides would meet.
static inline long stencil_strip_size(long rows_, long reach_) {
  const long share_ = (rows_ - 1) / stencil_threads() + 1;
  return stencil_max(share_, stencil_max(2 * reach_, 1));
}

// The rows by which a front advances, given the points in one.
static inline long stencil_front_size(long points_) {
  return stencil_max(STENCIL_AT_LEAST(1024 / stencil_max(points_, 1)), 1);
}

// Nests that advance together. Their seams must stay a small part of the strips.
static inline long stencil_worth_fusing(long reach_, long row_bytes_, long first_, long bound_) {
  if (!stencil_can_skew(first_, bound_) || row_bytes_ < 1) return 0;
#ifdef STENCIL_TIME_STEPS
  return 1;
#endif
  const long rows_ = (bound_ - first_) / stencil_threads();
  return rows_ >= 4 * reach_ && rows_ > 2 * STENCIL_CACHE_BYTES / row_bytes_;
}

// Where a temporary keeps a row. Those within `margin` of a seam have places of their own, and the
// rest of each strip goes round a ring.
static inline long stencil_ring_row(long row_, long first_, long strip_, long margin_, long ring_) {
  const long number_ = (row_ - first_ + margin_) / strip_;
  const long within_ = row_ - first_ + margin_ - number_ * strip_, edge_ = 2 * margin_;
  return number_ * (edge_ + ring_) +
         (within_ < edge_ ? within_ : edge_ + (within_ - edge_) % ring_);
}

static inline long stencil_ring_rows(long rows_, long strip_, long margin_, long ring_) {
  return ((stencil_max(rows_, 0) + 2 * margin_) / strip_ + 1) * (2 * margin_ + ring_);
}

// Wavefronts. `work` is the operations of one step at one position. The threads meet after each
// front, so a band should do a good deal there, and yet the last band should start soon.

// Within a front, rows run `group` at a time.
static inline long stencil_wave_front(long length_, long work_, long group_) {
  const long enough_ = 2 * STENCIL_MIN_WORK / stencil_max(work_, 1) + 1;
  const long front_ = stencil_max(stencil_min(length_ / 16 / stencil_threads(), enough_), 1);
  group_ = STENCIL_AT_LEAST(group_);
  return (front_ + group_ - 1) / group_ * group_;
}

static inline long stencil_wave_band(long steps_, long slope_, long length_, long front_,
                                     long work_) {
  const long threads_ = stencil_threads();
  const long enough_ = 2 * STENCIL_MIN_WORK / front_ / stencil_max(work_, 1) + 1;
  const long soon_ = stencil_min(length_ / 16 / threads_ / stencil_max(slope_, 1), 1024);
  const long band_ = stencil_min(stencil_min(enough_, soon_), (steps_ - 1) / threads_ + 1);
  return stencil_max(STENCIL_AT_LEAST(band_), 1);
}

// The steps of all the bands together. It is one band if a wavefront does not pay, as with fewer
// than `least` of them.
static inline long stencil_wave_block(long steps_, long band_, long least_, long front_, long work_,
                                      long first_, long bound_) {
  const long bands_ = stencil_min((steps_ - 1) / band_ + 1, stencil_min(stencil_threads(), 256));
  const int pays_ = work_ > 0 && bands_ >= STENCIL_AT_LEAST(least_) &&
                    stencil_worth_threads(4 * band_ * front_, work_);
  return pays_ && bands_ > 1 && stencil_can_skew(first_, bound_) ? bands_ * band_ : band_;
}

#endif
