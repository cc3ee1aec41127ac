// SPDX-License-Identifier: Apache-2.0
#include "http/messages/message_parser.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

namespace beast = boost::beast;

// Newer Beasts demand this function, and older ones pass trailers to on_field_impl.
template <bool kIsRequest>
class TrailerlessParser : public beast::http::basic_parser<kIsRequest> {
  void on_trailer_field_impl(beast::http::field /*field*/, beast::string_view /*name*/,
                             beast::string_view /*value*/, beast::error_code& /*error*/) {}
};

template <bool kIsRequest>
class BeastParser final : public MessageParser, private TrailerlessParser<kIsRequest> {
 public:
  BeastParser(std::size_t max_head_bytes, bool bodiless) : max_head_bytes_(max_head_bytes) {
    // Beast's own limit starts again with each piece of the head, so Parse keeps the count.
    this->header_limit(std::numeric_limits<std::uint32_t>::max());
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
    this->skip(bodiless);
  }

  absl::Status Parse(std::string& in, std::string& body) override {
    body_ = &body;
    beast::error_code error;
    std::size_t used = 0;
    while (!error && used < in.size() && !done()) {
      const bool in_head = !head_.complete;
      const std::size_t size =
          this->put(boost::asio::const_buffer(in.data() + used, in.size() - used), error);
      used += size;
      if (in_head) head_bytes_ += size;
    }
    in.erase(0, used);
    return Judge(error, done() ? 0 : in.size());
  }

  MessageHead& head() override { return head_; }
  std::size_t head_bytes() const override { return head_bytes_; }
  bool done() const override { return this->is_done(); }
  bool ends_at_close() const override { return this->need_eof(); }

 private:
  using Text = beast::string_view;

  absl::Status Judge(const beast::error_code& error, std::size_t unparsed) const {
    // Past the head, what is left unparsed is a chunk's first line or the trailers.
    const std::size_t bytes = std::max(head_bytes_, unparsed + (head_.complete ? 0 : head_bytes_));
    KEELSON_RETURN_IF_ERROR(CheckHeadSize(header_count_, bytes, max_head_bytes_));
    if (error && error != beast::http::error::need_more) {
      return absl::InvalidArgumentError(Cat("malformed HTTP: ", error.message()));
    }
    return absl::OkStatus();
  }

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       beast::error_code& /*error*/) override {
    head_.method.assign(method.data(), method.size());
    head_.target.assign(target.data(), target.size());
    head_.http_1_1 = version >= 11;
  }

  void on_response_impl(int status, Text /*reason*/, int version,
                        beast::error_code& /*error*/) override {
    head_.status = status;
    head_.http_1_1 = version >= 11;
  }

  void on_field_impl(beast::http::field field, Text name, Text value,
                     beast::error_code& error) override {
    if (head_.complete) return;  // A trailer must not pass for a header.
    const std::string_view text(value.data(), value.size());
    if (++header_count_ > kMaxHeaderCount) {
      error = beast::http::error::header_limit;
    } else if (field == beast::http::field::transfer_encoding &&
               !EqualsIgnoringCase(text, "chunked")) {
      // Beast would ignore it, and so disagree with a proxy about where the message ends.
      error = beast::http::error::bad_transfer_encoding;
    } else {
      head_.headers.Add({name.data(), name.size()}, text);
    }
  }

  void on_header_impl(beast::error_code& /*error*/) override {
    head_.complete = true;
    head_.keep_alive = this->keep_alive();
    if (const auto length = this->content_length()) head_.content_length = *length;
  }

  std::size_t on_body_impl(Text piece, beast::error_code& /*error*/) override {
    body_->append(piece.data(), piece.size());
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text piece,
                                 beast::error_code& error) override {
    return on_body_impl(piece, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         beast::error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/,
                            beast::error_code& /*error*/) override {}
  void on_finish_impl(beast::error_code& /*error*/) override {}

  const std::size_t max_head_bytes_;
  MessageHead head_;
  std::size_t head_bytes_ = 0;
  std::size_t header_count_ = 0;
  std::string* body_ = nullptr;  // During Parse.
};

}  // namespace

std::unique_ptr<MessageParser> MessageParser::ForRequest(std::size_t max_head_bytes) {
  return std::make_unique<BeastParser<true>>(max_head_bytes, false);
}

std::unique_ptr<MessageParser> MessageParser::ForResponse(std::size_t max_head_bytes,
                                                          bool bodiless) {
  return std::make_unique<BeastParser<false>>(max_head_bytes, bodiless);
}

std::string_view ReasonPhrase(int status) {
  const beast::http::status known = beast::http::int_to_status(status);
  if (known == beast::http::status::unknown) return "Unknown";
  const beast::string_view phrase = beast::http::obsolete_reason(known);
  return {phrase.data(), phrase.size()};
}

}  // namespace keelson::http
