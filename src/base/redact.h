#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace sok {

inline constexpr std::string_view kRedacted = "<redacted>";

// True for a name such as "fs.s3a.secret.key" or "DB_PASSWORD".
bool names_credential(std::string_view name);

// Hides a URL's user information, bearer tokens, private keys, and the values that belong to such names
// in queries, JDBC URLs, Java options, flags, headers and JSON.
std::string redact(std::string_view text);

// For text that is one KEY=VALUE, whose value may hold spaces.
std::string redact_assignment(std::string_view text);

// Hides such fields, and the values of such variables, throughout a document.
Json redact_fields(const Json& value);

}  // namespace sok
