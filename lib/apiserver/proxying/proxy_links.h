// SPDX-License-Identifier: Apache-2.0
//
// Keeps a backend's links pointing through the proxy.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "keelson/http/message.h"

namespace keelson::apiserver {

struct LinkRule {
  // Puts the prefix before an absolute path on either host, unless it is there. A link to the
  // backend loses its scheme and host. Any other stays as it is.
  std::string Apply(std::string_view link) const;

  // Percent-encoded, with no slash at its end.
  std::string prefix;
  // HOST:PORT.
  std::string backend_host;
  // The request's Host header, which the backend saw too.
  std::string proxy_host;
};

// Applies a rule to the URL attributes of an HTML document that comes in pieces, and leaves every
// other byte as it is. It holds back no more than the start of one link.
class HtmlLinkRewriter {
 public:
  explicit HtmlLinkRewriter(LinkRule rule) : rule_(std::move(rule)) {}

  void Feed(std::string_view piece, std::string& out);
  // At the document's end.
  void Finish(std::string& out);

 private:
  enum class State {
    kText,
    kTagOpen,
    kTagName,  // From here to kValue is the inside of a start tag.
    kBetweenAttributes,
    kAttributeName,
    kAfterAttributeName,
    kBeforeValue,
    kValue,
    kDeclaration,
    kComment,
    kRawText,
  };

  // Each moves on by one character.
  void StepOutsideTag(char c);
  void StepInTag(char c);
  void StepInValue(char c, std::string& out);

  void EndTag();
  void ReleaseLink(std::string& out);
  void Remember(char c);

  const LinkRule rule_;
  State state_ = State::kText;
  // All three are in lower case, and of bounded length.
  std::string tag_;
  std::string attribute_;
  std::string recent_;  // The last characters of a declaration, a comment or raw text.
  char quote_ = 0;      // Around the value, if any.
  bool holds_link_ = false;
  std::string link_;
};

// Rewrites the Location header and, if it is whole and not compressed, an HTML body.
void RewriteLinks(const LinkRule& rule, http::Response& response);

}  // namespace keelson::apiserver
