// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/compression.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/strings.h"

namespace keelson::apiserver {
namespace {

constexpr std::size_t kCompressedFromBytes = 128 << 10;

bool AcceptsGzip(const http::Headers& headers) {
  for (const std::string_view list : headers.GetAll("Accept-Encoding")) {
    for (const absl::string_view offer : absl::StrSplit(ToAbsl(list), ',')) {
      auto [name, weight] =
          std::pair<absl::string_view, absl::string_view>(absl::StrSplit(offer, ';'));
      if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), "gzip")) continue;
      double quality = 1;
      weight = absl::StripPrefix(absl::StripAsciiWhitespace(weight), "q=");
      return weight.empty() || (absl::SimpleAtod(weight, &quality) && quality > 0);
    }
  }
  return false;
}

class GzipStream final : public http::Stream {
 public:
  explicit GzipStream(std::unique_ptr<http::Stream> plain) : plain_(std::move(plain)) {
    constexpr int kGzipFraming = 16;
    if (deflateInit2(&state_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipFraming, /*memLevel=*/8,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { deflateEnd(&state_); }

  void Compress(std::string_view piece, bool last, std::string& out) {
    std::array<char, 32 << 10> room;
    state_.next_in = reinterpret_cast<const Bytef*>(piece.data());
    state_.avail_in = piece.size();
    do {
      state_.next_out = reinterpret_cast<Bytef*>(room.data());
      state_.avail_out = room.size();
      deflate(&state_, last ? Z_FINISH : Z_NO_FLUSH);
      out.append(room.data(), room.size() - state_.avail_out);
    } while (state_.avail_out == 0);
  }

  void Start(std::function<void()> wake) override { plain_->Start(std::move(wake)); }

  Next Read(const Context& ctx, std::string& out) override {
    std::string piece;
    const Next next = plain_->Read(ctx, piece);
    Compress(piece, next.step == Next::kEnd, out);
    return next;
  }

 private:
  const std::unique_ptr<http::Stream> plain_;
  z_stream state_{};
};

}  // namespace

void CompressIfLarge(const http::Request& request, http::Response& response) {
  if (response.body.size() < kCompressedFromBytes || response.headers.Has("Content-Encoding") ||
      !AcceptsGzip(request.headers)) {
    return;
  }
  const bool whole = response.stream == nullptr;
  auto gzip = std::make_unique<GzipStream>(std::move(response.stream));
  gzip->Compress(std::exchange(response.body, {}), whole, response.body);
  if (!whole) response.stream = std::move(gzip);
  response.headers.Add("Content-Encoding", "gzip");
  response.headers.Add("Vary", "Accept-Encoding");
}

}  // namespace keelson::apiserver
