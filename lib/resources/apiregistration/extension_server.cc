// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/extension_server.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/server.h"

namespace keelson::resources {
namespace {

constexpr absl::Duration kExtensionTimeout = absl::Seconds(5);
constexpr std::size_t kMaxExtensionDocumentBytes = std::size_t{16} << 20;

http::HostPort NameOf(const webhook::ServiceReference& reference) {
  return {Cat(reference.service.name, ".", reference.service.namespace_, ".svc"),
          static_cast<std::uint16_t>(reference.port)};
}

std::shared_ptr<http::Transport> ConnectAsAggregator(std::shared_ptr<http::Handler> proxy) {
  return ConnectAs(std::move(proxy),
                   {.name = "system:kube-aggregator", .groups = {std::string(kMastersGroup)}});
}

// The answer is 2xx, or 304 to a `tag`.
//
// NotFound: it is 404. Unavailable: it is any other.
absl::StatusOr<std::unique_ptr<http::Reply>> AskExtension(const Context& ctx,
                                                          http::Transport& server,
                                                          const std::string& path,
                                                          const std::string& tag) {
  http::Request request{
      .target = path,
      .headers = {{"Accept", "application/json"}, {"User-Agent", "keelson-apiserver"}}};
  if (!tag.empty()) request.headers.Add("If-None-Match", tag);
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<http::Reply> reply,
                           server.Send(ctx, std::move(request)));
  const int code = reply->status();
  if (code / 100 == 2 || (code == 304 && !tag.empty())) return reply;
  const std::string body = reply->ReadAll(ctx, 4096).value_or("");
  return absl::Status(code == 404 ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
                      Cat("bad status ", code, ": ",
                          Quote(Abbreviate(ToStd(absl::StripAsciiWhitespace(body)), 512))));
}

}  // namespace

ExtensionServer::ExtensionServer(std::shared_ptr<const AggregationSurroundings> surroundings,
                                 APIService service)
    : surroundings_(std::move(surroundings)), service_(std::move(service)) {
  const apiregistration::v1::APIServiceSpec& spec = service_.spec();
  reference_ = {{spec.service().namespace_(), spec.service().name()}, spec.service().port()};
  const bool verify = !spec.insecure_skip_tls_verify();
  registration_ = {.name = {spec.group(), spec.version()},
                   .group_priority = spec.group_priority_minimum(),
                   .version_priority = spec.version_priority(),
                   .handler = MakeProxy(verify),
                   .available = AvailabilityOf(service_).available};
  own_ = ConnectAsAggregator(MakeProxy(verify));
  resources_.path = Cat("/apis/", registration_.name.ToString());
  openapi_v3_.path = Cat("/openapi/v3", resources_.path);
  openapi_v2_.path = "/openapi/v2";
}

std::shared_ptr<http::Handler> ExtensionServer::MakeProxy(bool verify) const {
  return MakeExtensionProxy(
      {.resolve = [resolver = surroundings_->resolver, reference = reference_](
                      const Context& ctx) { return resolver->Resolve(ctx, reference); },
       .name = NameOf(reference_),
       .authorities = verify ? service_.spec().ca_bundle() : "",
       .insecure_skip_verify = !verify,
       .credentials = surroundings_->options.proxy_client,
       .request_header = surroundings_->options.request_header});
}

absl::StatusOr<Availability> ExtensionServer::Check(const Context& ctx) {
  const Context limited = ctx.WithTimeout(kExtensionTimeout);
  // The resolver has the last word: it may know a service that is not stored.
  const absl::Status resolved =
      Guarded([&] { return surroundings_->resolver->Resolve(limited, reference_).status(); });
  std::optional<Availability> fault;
  if (!resolved.ok()) {
    KEELSON_ASSIGN_OR_RETURN(fault, surroundings_->services.FindFault(ctx, reference_));
  }
  const absl::Status answered = resolved.ok() ? Probe(limited) : resolved;
  KEELSON_RETURN_IF_ERROR(ctx.status());
  registration_.available = answered.ok();
  if (answered.ok()) return Availability{true, "Passed", "all checks passed"};
  if (fault) return *std::move(fault);
  return Availability{
      false, "FailedDiscoveryCheck",
      Cat("failing or missing response from https://", NameOf(reference_).ToString(),
          resources_.path, ": ", answered.message())};
}

absl::Status ExtensionServer::Probe(const Context& ctx) {
  absl::Status read = Read(ctx, resources_, registration_.resources);
  if (!read.ok()) {
    registration_.resources = nullptr;
    resources_.tag.clear();
    // As in Kubernetes, a server is available if it answers at all, whoever vouches for it. Nothing
    // that it says on this connection is used.
    if (ctx.done() ||
        !AskExtension(ctx, *ConnectAsAggregator(MakeProxy(/*verify=*/false)), resources_.path, "")
             .ok()) {
      return read;
    }
  }
  Complain(read, discovery_trouble_);
  return absl::OkStatus();
}

void ExtensionServer::ReadOpenApi(const Context& ctx) {
  absl::Status trouble;
  for (const absl::Status& status :
       {Read(ctx.WithTimeout(kExtensionTimeout), openapi_v3_, registration_.openapi_v3),
        Read(ctx.WithTimeout(kExtensionTimeout), openapi_v2_, registration_.openapi_v2)}) {
    if (!absl::IsNotFound(status)) trouble.Update(status);
  }
  if (!ctx.done()) Complain(trouble, openapi_trouble_);
}

absl::Status ExtensionServer::Read(const Context& ctx, KeptDocument& document,
                                   std::shared_ptr<const Value>& value) {
  const auto reply = AskExtension(ctx, *own_, document.path, document.tag);
  if (absl::IsNotFound(reply.status())) {
    value = nullptr;
    document.tag.clear();
  }
  KEELSON_RETURN_IF_ERROR(reply.status());
  if ((*reply)->status() == 304) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const std::string text,
                           (*reply)->ReadAll(ctx, kMaxExtensionDocumentBytes));
  KEELSON_ASSIGN_OR_RETURN(Value parsed, ParseJson(text));
  if (!parsed.is_map()) return absl::InvalidArgumentError(Cat(document.path, " is no JSON object"));
  if (value == nullptr || *value != parsed) value = std::make_shared<Value>(std::move(parsed));
  document.tag = (*reply)->headers().Get("ETag");
  return absl::OkStatus();
}

void ExtensionServer::Complain(const absl::Status& trouble, absl::Status& last) const {
  if (std::exchange(last, trouble) == trouble || trouble.ok()) return;
  surroundings_->logger.Log(
      LogLevel::kWarning, "an extension server is up, but its description cannot be read",
      {{"name", service_.metadata().name()}, {"error", ToStd(trouble.message())}});
}

}  // namespace keelson::resources
