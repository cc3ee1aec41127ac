// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxying/proxy_links.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/http/sized_stream.h"
#include "keelson/http/syntax.h"

namespace keelson::apiserver {
namespace {

constexpr std::string_view kUrlAttributes[] = {
    "action", "background", "cite",     "classid", "codebase", "data", "formaction", "href",
    "icon",   "longdesc",   "manifest", "poster",  "profile",  "src",  "usemap"};
// Elements whose content is not markup.
constexpr std::string_view kRawTextTags[] = {"iframe", "noembed",  "noframes", "script",
                                             "style",  "textarea", "title",    "xmp"};
// Longer than any of those names.
constexpr std::size_t kMaxHtmlName = 16;
// Only the start of a link changes, so the rest of a longer one can follow as it comes.
constexpr std::size_t kMaxHeldLink = 4096;

template <std::size_t kCount>
bool IsListed(std::string_view name, const std::string_view (&names)[kCount]) {
  return std::ranges::find(names, name) != std::end(names);
}

void ExtendName(std::string& name, char c) {
  if (name.size() < kMaxHtmlName) name += absl::ascii_tolower(c);
}

// How much of `link` is its scheme and host, if that is `host`; otherwise 0.
std::size_t OriginSize(std::string_view link, std::string_view host) {
  constexpr std::pair<std::string_view, std::string_view> kSchemes[] = {
      {"http://", ":80"}, {"https://", ":443"}, {"//", ""}};
  for (const auto& [scheme, usual_port] : kSchemes) {
    if (!absl::StartsWithIgnoreCase(ToAbsl(link), ToAbsl(scheme))) continue;
    const std::string_view origin = link.substr(0, link.find_first_of("/?#", scheme.size()));
    const std::string_view named = origin.substr(scheme.size());
    const bool same = http::EqualsIgnoringCase(named, host) ||
                      http::EqualsIgnoringCase(Cat(named, usual_port), host);
    return same && !host.empty() ? origin.size() : 0;
  }
  return 0;
}

class RewrittenHtml final : public http::SizedStream {
 public:
  RewrittenHtml(std::unique_ptr<http::Stream> source, HtmlLinkRewriter rewriter)
      : source_(std::move(source)), rewriter_(std::move(rewriter)) {}

  std::optional<std::uint64_t> body_size() const override { return std::nullopt; }
  void Start(std::function<void()> wake) override { source_->Start(std::move(wake)); }

  Next Read(const Context& ctx, std::string& out) override {
    std::string piece;
    const Next next = source_->Read(ctx, piece);
    rewriter_.Feed(piece, out);
    if (next.step == Next::kEnd) rewriter_.Finish(out);
    return next;
  }

 private:
  const std::unique_ptr<http::Stream> source_;
  HtmlLinkRewriter rewriter_;
};

bool HasPlainHtml(const http::Response& response) {
  const std::string_view type = response.headers.Get("Content-Type");
  const std::string_view encoding = response.headers.Get("Content-Encoding");
  return http::StatusAllowsBody(response.status) && response.status != 206 &&
         (encoding.empty() || http::EqualsIgnoringCase(encoding, "identity")) &&
         absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(ToAbsl(type.substr(0, type.find(';')))),
                                "text/html");
}

}  // namespace

std::string LinkRule::Apply(std::string_view link) const {
  const std::size_t kept = OriginSize(link, proxy_host);
  const std::size_t origin = kept > 0 ? kept : OriginSize(link, backend_host);
  const std::string_view path = link.substr(origin);
  if (!path.starts_with('/') || (origin == 0 && path.starts_with("//"))) return std::string(link);
  const bool prefixed = path.starts_with(prefix) &&
                        (path.size() == prefix.size() ||
                         std::string_view("/?#").find(path[prefix.size()]) != std::string::npos);
  return Cat(link.substr(0, kept), prefixed ? std::string_view() : std::string_view(prefix), path);
}

void HtmlLinkRewriter::Feed(std::string_view piece, std::string& out) {
  for (const char c : piece) {
    if (state_ == State::kBeforeValue && !absl::ascii_isspace(c)) {
      state_ = State::kValue;
      holds_link_ = IsListed(attribute_, kUrlAttributes);
      quote_ = c == '"' || c == '\'' ? c : '\0';
      if (quote_ != 0) {
        out += c;
        continue;
      }
    }
    if (state_ == State::kValue) {
      StepInValue(c, out);
      continue;
    }
    out += c;
    if (state_ >= State::kTagName && state_ <= State::kBeforeValue) {
      StepInTag(c);
    } else {
      StepOutsideTag(c);
    }
  }
}

void HtmlLinkRewriter::Finish(std::string& out) { ReleaseLink(out); }

void HtmlLinkRewriter::StepOutsideTag(char c) {
  if (state_ == State::kText) {
    if (c == '<') state_ = State::kTagOpen;
  } else if (state_ == State::kTagOpen) {
    tag_.assign(1, absl::ascii_tolower(c));
    recent_.clear();
    if (c != '<') state_ = c == '!' ? State::kDeclaration : State::kText;
    if (absl::ascii_isalpha(c)) state_ = State::kTagName;
  } else {
    Remember(c);
    if (state_ == State::kDeclaration && recent_ == "--") state_ = State::kComment;
    const bool ends = state_ == State::kRawText
                          ? recent_.ends_with(tag_)
                          : recent_.ends_with(state_ == State::kComment ? "-->" : ">");
    if (ends) state_ = State::kText;
  }
}

void HtmlLinkRewriter::StepInTag(char c) {
  const bool named = state_ == State::kAttributeName || state_ == State::kAfterAttributeName;
  if (c == '>') {
    EndTag();
  } else if (c == '=' && named) {
    state_ = State::kBeforeValue;
  } else if (absl::ascii_isspace(c)) {
    if (state_ == State::kTagName) state_ = State::kBetweenAttributes;
    if (named) state_ = State::kAfterAttributeName;
  } else if (c == '/') {
    state_ = State::kBetweenAttributes;
  } else if (state_ == State::kTagName) {
    ExtendName(tag_, c);
  } else {
    if (state_ != State::kAttributeName) attribute_.clear();
    state_ = State::kAttributeName;
    ExtendName(attribute_, c);
  }
}

void HtmlLinkRewriter::StepInValue(char c, std::string& out) {
  const bool ends = quote_ != 0 ? c == quote_ : c == '>' || absl::ascii_isspace(c);
  if (ends || link_.size() >= kMaxHeldLink) ReleaseLink(out);
  const bool leading_space = link_.empty() && absl::ascii_isspace(c);
  (holds_link_ && !leading_space ? link_ : out) += c;
  if (!ends) return;
  state_ = State::kBetweenAttributes;
  if (c == '>') EndTag();
}

void HtmlLinkRewriter::EndTag() {
  state_ = IsListed(tag_, kRawTextTags) ? State::kRawText : State::kText;
  tag_.insert(0, "</");  // What ends raw text.
}

void HtmlLinkRewriter::ReleaseLink(std::string& out) {
  if (std::exchange(holds_link_, false)) out += rule_.Apply(std::exchange(link_, {}));
}

void HtmlLinkRewriter::Remember(char c) {
  if (recent_.size() == kMaxHtmlName) recent_.erase(0, 1);
  recent_ += absl::ascii_tolower(c);
}

void RewriteLinks(const LinkRule& rule, http::Response& response) {
  if (response.headers.Has("Location")) {
    response.headers.Set("Location", rule.Apply(response.headers.Get("Location")));
  }
  if (!HasPlainHtml(response)) return;
  response.headers.Remove("Content-Length");
  HtmlLinkRewriter rewriter(rule);
  const std::string start = std::exchange(response.body, {});
  rewriter.Feed(start, response.body);
  if (response.stream == nullptr) return rewriter.Finish(response.body);
  response.stream =
      std::make_unique<RewrittenHtml>(std::move(response.stream), std::move(rewriter));
}

}  // namespace keelson::apiserver
