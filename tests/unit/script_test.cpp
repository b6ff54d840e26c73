#include "spark/script.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace sok::spark {
namespace {

std::string pieces(const std::string& script) {
  Strings texts;
  for (const Statement& statement : split_script(script))
    texts.push_back(statement.text + (statement.finished ? "" : "..."));
  return join(texts, " | ");
}

TEST(Script, SemicolonsInTextEndNothing) {
  EXPECT_EQ(pieces(R"(a ';\';' "\";" `;\`; b r'\'; c $$;$$;)"), R"(a ';\';' "\";" `;\` | b r'\' | c $$;$$)");
  EXPECT_EQ(pieces("-- x;\n;; a /* ; /* ; */ ; */ b; /* only */"), "a /* ; /* ; */ ; */ b");
  EXPECT_EQ(pieces("a; b ';"), "a | b ';...");
  EXPECT_EQ(pieces("a; /* b;"), "a | /* b;...");
}

TEST(Script, ABlockIsOneStatement) {
  for (const std::string block :
       {"BEGIN END", "outer: BEGIN inner: BEGIN a; END inner; END outer",
        "BEGIN IF x THEN BEGIN a; END; ELSE b; END IF; END",
        "BEGIN CASE WHEN x THEN a; END CASE; SELECT CASE WHEN x THEN begin END, w.end; END",
        "BEGIN NOT ATOMIC a; END",
        "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN a; END; REPEAT b; UNTIL x END REPEAT; END",
        "CREATE PROCEDURE p() BEGIN a; END", "SELECT begin, end FROM t", "BEGIN TRANSACTION"})
    EXPECT_EQ(pieces(block + "; z;"), block + " | z");
  EXPECT_EQ(pieces("BEGIN a; b;"), "BEGIN a; b;...");
}

TEST(Script, AStatementKnowsItsLine) { EXPECT_EQ(split_script("a;\n-- c\n\n b\nc; d").at(1).line, 4); }

}  // namespace
}  // namespace sok::spark
