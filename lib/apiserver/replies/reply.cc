// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/reply.h"

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "apiserver/dialect.h"
#include "apiserver/replies/failure.h"
#include "apiserver/replies/json_indenter.h"
#include "apiserver/replies/table.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/runtime/list_encoder.h"

namespace keelson::apiserver {
namespace {

bool IsStatusObject(const SharedObject& object) {
  return object.gvk() == KindOf<meta::v1::Status>().gvk;
}

http::Response EmptyReply(Format format) {
  http::Response response;
  response.headers.Add("Content-Type", MediaType(format));
  return response;
}

http::Response BytesReply(const Representation& representation, std::string_view bytes) {
  http::Response response = EmptyReply(representation.format);
  if (representation.pretty) {
    JsonIndenter().Append(bytes, response.body);
    return response;
  }
  response.body.reserve(bytes.size() + 1);
  response.body += bytes;
  if (representation.format == Format::kJson && !bytes.ends_with('\n')) response.body += '\n';
  return response;
}

absl::StatusOr<http::Response> EncodedReply(const Exchange& exchange, SharedObject object) {
  const Representation& representation = exchange.representation;
  if (representation.shape == Shape::kTable && !IsStatusObject(object)) {
    KEELSON_ASSIGN_OR_RETURN(TableWriter table, TableWriter::Create(exchange));
    KEELSON_ASSIGN_OR_RETURN(const std::string json, table.Write(object));
    return JsonReply(representation, json);
  }
  const SharedObject shown = Present(*exchange.endpoint, representation.shape, std::move(object));
  KEELSON_ASSIGN_OR_RETURN(const std::string_view bytes, shown.Encode(representation.format));
  return BytesReply(representation, bytes);
}

// Appends the next piece of a list, and returns whether more follows.
using ListPieces = std::function<absl::StatusOr<bool>(std::string& out)>;

ListPieces ItemPieces(const Exchange& exchange, rest::ListResult list) {
  const Representation& representation = exchange.representation;
  for (SharedObject& item : list.items) {
    item = Present(*exchange.endpoint, representation.shape, std::move(item));
  }
  const auto encoder = std::make_shared<ListEncoder>(
      representation.shape == Shape::kMetadata ? KindOf<meta::v1::PartialObjectMetadata>()
                                               : exchange.endpoint->route.wire_kind(),
      representation.format, list.metadata, std::move(list.items));
  // A version's own head takes the place of the encoder's.
  return [encoder, head = ListHead(exchange, list.metadata)](std::string& out) mutable {
    const std::size_t start = out.size();
    absl::StatusOr<bool> more = encoder->Next(out, start + kPieceSize);
    if (more.ok() && !head.empty()) {
      out.replace(start, out.find(R"("items":[)", start) - start, std::exchange(head, {}));
    }
    return more;
  };
}

absl::StatusOr<ListPieces> TablePieces(const Exchange& exchange, rest::ListResult list) {
  KEELSON_ASSIGN_OR_RETURN(TableWriter writer, TableWriter::Create(exchange));
  const auto encoder = std::make_shared<TableEncoder>(
      std::move(writer), exchange.representation.format, std::move(list));
  return [encoder](std::string& out) { return encoder->Next(out, out.size() + kPieceSize); };
}

class ListStream final : public http::Stream {
 public:
  ListStream(const Exchange& exchange, ListPieces pieces)
      : endpoint_(exchange.endpoint), logger_(exchange.options.logger), pieces_(std::move(pieces)) {
    if (exchange.representation.pretty) indenter_.emplace();
  }

  // Returns whether more follows.
  absl::StatusOr<bool> AppendPiece(std::string& out) {
    if (!indenter_) return pieces_(out);
    std::string compact;
    absl::StatusOr<bool> more = pieces_(compact);
    indenter_->Append(compact, out);
    return more;
  }

  void Start(std::function<void()> /*wake*/) override {}

  Next Read(const Context& /*ctx*/, std::string& out) override {
    std::string thrown;
    const absl::StatusOr<bool> more = Guarded(KeepThrown{thrown}, [&] { return AppendPiece(out); });
    if (more.ok()) return {*more ? Next::kMore : Next::kEnd};
    logger_.Log(LogLevel::kError, "list broken off",
                {{"resource", endpoint_->Name()},
                 {"cause", thrown.empty() ? ToStd(more.status().message()) : thrown}});
    return {Next::kAbort};
  }

 private:
  const std::shared_ptr<const Endpoint> endpoint_;
  const Logger logger_;
  const ListPieces pieces_;
  std::optional<JsonIndenter> indenter_;
};

std::string WarningHeader(std::string_view text) {
  std::string header = "299 - \"";
  for (const char c : text) {
    if (c == '"' || c == '\\') header += '\\';
    header += absl::ascii_iscntrl(c) ? ' ' : c;
  }
  return header += '"';
}

}  // namespace

SharedObject Present(const Endpoint& endpoint, Shape shape, SharedObject object) {
  SharedObject wire = endpoint.ToWire(std::move(object));
  if (shape != Shape::kMetadata || IsStatusObject(wire)) return wire;
  return wire.View(endpoint.scheme, KindOf<meta::v1::PartialObjectMetadata>().gvk);
}

absl::StatusOr<http::Response> ObjectReply(const Exchange& exchange, int status,
                                           SharedObject object) {
  if (!object) return InternalError("the resource answered with no object");
  KEELSON_RETURN_IF_ERROR(exchange.endpoint->Prepare(exchange.call.ctx, {&object, 1}));
  if (exchange.audit) exchange.audit->NoteReply(exchange, object);
  absl::StatusOr<http::Response> response = EncodedReply(exchange, std::move(object));
  if (response.ok()) response->status = status;
  return response;
}

absl::StatusOr<http::Response> ListReply(const Exchange& exchange, rest::ListResult list) {
  KEELSON_RETURN_IF_ERROR(exchange.endpoint->Prepare(exchange.call.ctx, list.items));
  if (exchange.audit) exchange.audit->NoteList(exchange, list.items);
  const Representation& representation = exchange.representation;
  KEELSON_ASSIGN_OR_RETURN(ListPieces pieces, representation.shape == Shape::kTable
                                                  ? TablePieces(exchange, std::move(list))
                                                  : ItemPieces(exchange, std::move(list)));
  http::Response response = EmptyReply(representation.format);
  auto stream = std::make_unique<ListStream>(exchange, std::move(pieces));
  KEELSON_ASSIGN_OR_RETURN(const bool more, stream->AppendPiece(response.body));
  if (more) response.stream = std::move(stream);
  return response;
}

absl::StatusOr<http::Response> JsonReply(const Representation& representation,
                                         std::string_view json) {
  if (representation.format == Format::kJson) return BytesReply(representation, json);
  KEELSON_ASSIGN_OR_RETURN(const Value value, ParseJson(json));
  return BytesReply(representation, ToYaml(value));
}

absl::StatusOr<http::Response> CacheableReply(const http::Request& request,
                                              const Representation& representation,
                                              const Document& document) {
  const std::string tag = Cat("\"", document.hash, "\"");
  http::Response response{.status = 304};
  if (!request.headers.HasToken("If-None-Match", tag)) {
    KEELSON_ASSIGN_OR_RETURN(response, representation.format == Format::kProtobuf
                                           ? BytesReply(representation, document.bytes)
                                           : JsonReply(representation, document.bytes));
  }
  response.headers.Add("ETag", tag);
  response.headers.Add("Vary", "Accept");
  return response;
}

http::Response FailureReply(const http::Request& request, const RouteTable& table,
                            const Query& query, meta::v1::Status status) {
  const int code = status.code();
  const int retry_after = status.details().retry_after_seconds();
  const VersionRoutes* version = VersionOfTarget(request.target, table);
  const Representation representation =
      Negotiate(request.headers, query, OfferIn(version, {})).value_or(Representation());
  std::string thrown;
  const absl::StatusOr<std::string> bytes = Guarded(KeepThrown{thrown}, [&] {
    return Encode(SpelledStatus(version, std::move(status)), representation.format);
  });
  if (!bytes.ok()) return TextResponse(code, std::string(bytes.status().message()));
  http::Response response = BytesReply(representation, *bytes);
  response.status = code;
  if (retry_after > 0) response.headers.Add("Retry-After", Cat(retry_after));
  return response;
}

void AddWarnings(const std::vector<std::string>& warnings, http::Headers& headers) {
  constexpr std::size_t kMaxTotalSize = 4096;
  constexpr std::size_t kShortSize = 256;
  std::size_t total = 0;
  for (const std::string& warning : warnings) total += warning.size();
  const std::size_t each = total > kMaxTotalSize ? kShortSize : kMaxTotalSize;
  std::size_t sent = 0;
  for (const std::string& warning : warnings) {
    if (sent >= kMaxTotalSize) break;
    const std::string text = RepairUtf8(Abbreviate(warning, each));
    headers.Add("Warning", WarningHeader(text));
    sent += text.size();
  }
}

}  // namespace keelson::apiserver
