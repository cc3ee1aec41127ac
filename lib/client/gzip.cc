// SPDX-License-Identifier: Apache-2.0
#include "client/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"

namespace keelson::client_internal {
namespace {

constexpr std::size_t kInflatedAtOnce = 64 << 10;
constexpr int kGzipWindowBits = MAX_WBITS + 16;  // zlib's way to say that the wrapper is gzip.

class GzipReply final : public http::Reply {
 public:
  explicit GzipReply(std::unique_ptr<http::Reply> packed)
      : packed_(std::move(packed)), headers_(packed_->headers()) {
    headers_.Remove("Content-Encoding");
    headers_.Remove("Content-Length");
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) {
      failure_ = absl::InternalError("zlib cannot be started");
    }
  }
  GzipReply(const GzipReply&) = delete;
  GzipReply& operator=(const GzipReply&) = delete;
  ~GzipReply() override { inflateEnd(&stream_); }

  int status() const override { return packed_->status(); }
  const http::Headers& headers() const override { return headers_; }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    for (const std::size_t size_before = out.size(); out.size() == size_before;) {
      KEELSON_RETURN_IF_ERROR(failure_);
      KEELSON_RETURN_IF_ERROR(ctx.status());
      if (taken_ == in_.size() && !output_waits_) {
        in_.clear();
        taken_ = 0;
        KEELSON_ASSIGN_OR_RETURN(const bool more, packed_->Read(ctx, in_));
        if (more) continue;
        if (whole_) return false;
        return absl::UnavailableError("the response was cut short: its gzip stream does not end");
      }
      failure_ = InflateSome(out);
    }
    return true;
  }

 private:
  absl::Status InflateSome(std::string& out) {
    if (whole_) inflateReset(&stream_);  // Another member follows.
    std::array<char, kInflatedAtOnce> buffer;
    const std::size_t offered = std::min(in_.size() - taken_, kInflatedAtOnce);
    stream_.next_in = reinterpret_cast<Bytef*>(in_.data() + taken_);
    stream_.avail_in = static_cast<uInt>(offered);
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      return absl::InternalError(Cat("the response's gzip stream is corrupt: ",
                                     stream_.msg != nullptr ? stream_.msg : zError(result)));
    }
    taken_ += offered - stream_.avail_in;
    out.append(buffer.data(), buffer.size() - stream_.avail_out);
    whole_ = result == Z_STREAM_END;
    output_waits_ = !whole_ && stream_.avail_out == 0;
    return absl::OkStatus();
  }

  const std::unique_ptr<http::Reply> packed_;
  http::Headers headers_;
  z_stream stream_{};
  std::string in_;
  std::size_t taken_ = 0;
  bool output_waits_ = false;  // zlib may have more to give for the input that it has taken.
  bool whole_ = false;         // The input so far ends with a member's checksum.
  absl::Status failure_;
};

}  // namespace

bool MayAskForGzip(const http::Request& request) {
  return request.method != "HEAD" && !request.headers.Has("Accept-Encoding") &&
         !request.headers.Has("Range") && !http::AsksToUpgrade(request);
}

std::unique_ptr<http::Reply> Inflated(std::unique_ptr<http::Reply> reply) {
  if (!http::StatusAllowsBody(reply->status()) ||
      !http::EqualsIgnoringCase(reply->headers().Get("Content-Encoding"), "gzip")) {
    return reply;
  }
  return std::make_unique<GzipReply>(std::move(reply));
}

}  // namespace keelson::client_internal
