// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/http/transport.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// A whole reply with a 2xx status.
struct ApiReply {
  int status = 200;
  http::Headers headers;
  std::string body;
};

// One request, for what Api<T> has no call for:
//
//   RequestBuilder request(client, "GET");
//   request.Namespace("n").Resource("pods").Name("a").SubResource("log");
//   KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
//
// The path is BASE/PREFIX/namespaces/NAMESPACE/RESOURCE/NAME/SUBRESOURCE/SUFFIX without its empty
// parts, where BASE is "/api/VERSION" or "/apis/GROUP/VERSION"; see also ClientOptions::dialects.
//
// The first mistake sticks: it comes back as InvalidArgument from Target, Do or Open, and nothing
// is sent. Build on one thread; the const calls are thread-safe, and may be repeated.
class RequestBuilder {
 public:
  RequestBuilder(Client client, std::string method, const GroupVersion& version = {"", "v1"});

  // These append. A segment may hold slashes, but no "..".
  template <std::convertible_to<std::string_view>... Segments>
  RequestBuilder& Prefix(const Segments&... segments) {
    return Extend(prefix_, {segments...});
  }
  template <std::convertible_to<std::string_view>... Segments>
  RequestBuilder& Suffix(const Segments&... segments) {
    return Extend(suffix_, {segments...});
  }
  // Replaces the base and the prefix.
  template <std::convertible_to<std::string_view>... Segments>
  RequestBuilder& AbsPath(const Segments&... segments) {
    prefix_.clear();
    return Extend(prefix_, {segments...});
  }

  // Once each, in any order. None may be "." or "..", or hold "/" or "%". A name or a resource may
  // not be empty. An empty namespace means all of them, which is an error with a name or in a POST.
  RequestBuilder& Namespace(std::string_view name);
  RequestBuilder& Resource(std::string_view resource);
  RequestBuilder& Name(std::string_view name);
  RequestBuilder& SubResource(std::string_view subresource);

  // The query is sorted by name; the values of one name keep their order.
  RequestBuilder& Param(std::string_view name, std::string_view value);
  // Selectors, under the version's names for them. An empty one is left out.
  RequestBuilder& Labels(std::string_view selector);
  RequestBuilder& Fields(std::string_view selector);

  // Replaces any earlier value. Accept starts as JSON.
  RequestBuilder& Header(std::string_view name, std::string_view value);
  RequestBuilder& Body(std::string body, std::string_view content_type = "application/json");
  // In place of ClientOptions::max_retries.
  RequestBuilder& MaxRetries(int retries);

  // The path and the query, percent-encoded.
  absl::StatusOr<std::string> Target() const;

  // Sends it, with retries, and reads the reply. Any status but 2xx is an error, a redirect too:
  // the Status in the body, or else one with the reason for its HTTP code. See also Api<T>.
  absl::StatusOr<ApiReply> Do(const Context& ctx) const;
  // Likewise, but returns once the headers have come. No time-out or size limit holds after that.
  // A 101 is a success too, for a request that asks to upgrade.
  absl::StatusOr<std::unique_ptr<http::Reply>> Open(const Context& ctx) const;

 private:
  RequestBuilder& Extend(std::string& path, std::initializer_list<std::string_view> segments);
  RequestBuilder& SetOnce(std::optional<std::string>& part, std::string_view what,
                          std::string_view value);
  RequestBuilder& Fail(std::string_view why);
  // With `body`, reads the reply into it.
  absl::StatusOr<std::unique_ptr<http::Reply>> Run(const Context& ctx, std::string* body) const;

  Client client_;
  GroupVersion version_;
  http::Request request_;
  std::string prefix_;  // With the base.
  std::string suffix_;
  std::optional<std::string> namespace_;
  std::optional<std::string> resource_;
  std::optional<std::string> name_;
  std::optional<std::string> subresource_;
  std::string fields_;
  std::vector<std::pair<std::string, std::string>> query_;
  int max_retries_;
  absl::Status error_;
};

}  // namespace keelson
