#include "format/files/config_file.h"
#include "format/files/plan_file.h"
#include "format/files/sizes_file.h"
#include "quoted.h"
#include "unit.h"

#define ROW(members) "{'version':1,'partitions':[{" members "}]}"
#define WITH_REPLICAS(replicas) ROW("'topic':'t','partition':0,'replicas':" replicas)
#define OLD ROW("'topic':'t','partition':0,'replicas':[1,2],'log_dirs':['any','any']")
#define NEW ROW("'topic':'t','partition':0,'replicas':[3,4],'log_dirs':['any','any']")
#define CURRENT "Current partition replica assignment"
#define PROPOSED "Proposed partition reassignment configuration"
#define STARTED "Successfully started reassignment of partitions"
#define SAVE_THIS "Save this to use as the --reassignment-json-file option during rollback"

static struct error err;

static const char *refusal(struct arena *arena)
{
    EXPECT(err.kind == ERR_INPUT && err.hint[0], "no way out of: %s", err.message);
    return arena_printf(arena, "%s (%s)", err.message, err.hint);
}

/* The moves as "t-0=1,2", or the refusal. */
static const char *read_plan(struct arena *arena, const char *json, enum plan_role role)
{
    struct text content = quoted(arena, json), moves = {0};
    struct plan plan;
    if (!plan_parse(arena, "f", &content, role, &plan, &err))
        return refusal(arena);
    VEC_EACH (move, &plan)
        text_printf(arena, &moves, "%s=%s", move_name(arena, move), brokers_text(arena, move->target));
    return text_string(&moves);
}

TEST(plans_as_people_save_them_mean_the_same)
{
    static const char *const cases[] = {
        NEW,
        "\xef\xbb\xbf{\r\n\t'partitions': [\r\n{'replicas': [3, 4], 'partition': 0, 'topic': 't'}\r\n]}\r\n\r\n",
        "{'version':'1','partitions':[{'topic':'\\u0074','partition':'0','replicas':['3','4']}]}",
        WITH_REPLICAS("[3,4],'log_dirs':['any']"),
        WITH_REPLICAS("[3,4],'log_dirs':null"),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_TEXT(read_plan(arena, cases[i], PLAN_TO_CARRY_OUT), "t-0=3,4");
        EXPECT_TEXT(read_plan(arena, cases[i], PLAN_WAY_BACK), "t-0=3,4");
    }
}

TEST(the_headings_of_kafkas_tool_choose_the_plan)
{
    static const struct {
        const char *text, *forward, *back;
    } cases[] = {
        {CURRENT "\n" OLD "\n\n" PROPOSED "\n" NEW "\n", "t-0=3,4", "t-0=1,2"},
        {"Warning: deprecated\r\n[2031-05-04] WARN slow\r\n" CURRENT "\r\n\r\n" OLD "\r\n" PROPOSED "\r\n\r\n" NEW,
         "t-0=3,4", "t-0=1,2"},
        {CURRENT " " OLD " " PROPOSED " " NEW, "t-0=3,4", "t-0=1,2"},
        {CURRENT "\n\n" OLD "\n\n" SAVE_THIS "\nSuccessfully started\n", "`zkadmin rollback`", "t-0=1,2"},
        {OLD "\n\n" SAVE_THIS "\n", "`zkadmin rollback`", "t-0=1,2"},
        {PROPOSED "\n" NEW, "t-0=3,4", "not the way back"},
        {OLD "\n\n" PROPOSED "\n" NEW, "t-0=3,4", "t-0=1,2"},
        {OLD " " PROPOSED " " NEW, "t-0=3,4", "t-0=1,2"},
        {CURRENT "\n" OLD "\n" SAVE_THIS "\n" STARTED " " NEW "\n", "`zkadmin rollback`", "t-0=1,2"},
        {OLD "\n" SAVE_THIS "\n" STARTED " " NEW, "`zkadmin rollback`", "t-0=1,2"},
        {CURRENT "\n" OLD "\n" STARTED ".\n" CURRENT "\n" NEW, "a second plan", "a second plan"},
        {CURRENT "\n" OLD "\n" PROPOSED "\n", "line 3, column 1: there is no plan under", "t-0=1,2"},
        {CURRENT "\n" OLD "\n" NEW, "line 3, column 1: a second plan", "line 3, column 1: a second plan"},
        {NEW "\n" CURRENT "\n" OLD, "a second plan", "a second plan"},
        {OLD "\n" NEW, "line 2, column 1: a second plan", "line 2, column 1: a second plan"},
        {PROPOSED "\n" NEW "\n" PROPOSED "\n" OLD, "line 4, column 1: a second plan", "a second plan"},
        {ROW("'topic':'" PROPOSED "','partition':0,'replicas':[1]"), PROPOSED "-0=1", PROPOSED "-0=1"},
        {ROW("'topic':'" SAVE_THIS "','partition':0,'replicas':[1]") "\nand more", "not valid JSON", "not valid JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *forward = read_plan(arena, cases[i].text, PLAN_TO_CARRY_OUT);
        const char *back = read_plan(arena, cases[i].text, PLAN_WAY_BACK);
        EXPECT(strstr(forward, cases[i].forward) && strstr(back, cases[i].back), "row %zu: %s | %s", i, forward, back);
    }
}

#define HEADING(count) "Topic: t\tTopicId: a-b_c\tPartitionCount: " count "\tReplicationFactor: 2\tConfigs: a=1,b=2\n"
#define DESCRIBED(number, replicas) "\tTopic: t\tPartition: " number "\tLeader: 1\tReplicas: " replicas "\tIsr: 1"

TEST(a_description_of_topics_is_a_undo_plan)
{
    static const struct {
        const char *text, *back;
    } cases[] = {
        {HEADING("2") DESCRIBED("0", "1,2") "\n" DESCRIBED("1", "3,1") "\n", "t-0=1,2t-1=3,1"},
        {"Topic:t\tPartitionCount:1\tReplicationFactor:2\tConfigs:\r\n" DESCRIBED("0", "1,2") "\r\n", "t-0=1,2"},
        {"\xef\xbb\xbf$ kafka-topics --describe\n[2031-05-04] WARN slow\n" DESCRIBED("7", "2, 1"), "t-7=2,1"},
        {"Topic: u Partition: 0 Leader: none Replicas: 4 Isr: Topic: t Partition: 0 Leader: -1 Replicas: 5 Isr:",
         "t-0=5u-0=4"},
        {DESCRIBED("0", "3,4,1,2") "\tAdding Replicas: 3,4\tRemoving Replicas: 1,2\n", "t-0=1,2"},
        {DESCRIBED("0", "1,2") "\tAdding Replicas: \tRemoving Replicas: 2\tElr: N/A\tLastKnownElr: N/A", "t-0=1,2"},
        {HEADING("2") DESCRIBED("0", "1,2"), "f: line 1, column 41: t has 2 partitions, but the file lists only 1"},
        {"\n\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1", "f: line 2, column 9: this line lacks \"Isr:\""},
        {DESCRIBED("0", "1") "\nt\tPartition: 1\tReplicas: 2\tIsr: 2", "f: line 2, column 3: this line lacks \"Topic:"},
        {DESCRIBED("0", "1") "\n\xc2\xa0Topic:\xc2\xa0t\xc2\xa0Partition:", "f: line 2, column 1: the fields of this"},
        {DESCRIBED("0", "1.2"), "f: line 1, column 44: expected a whole number"},
        {DESCRIBED("0", "4294967301"), "f: line 1, column 44: expected a whole number"},
        {DESCRIBED("0", ""), "f: line 1, column 45: expected a whole number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *back = read_plan(arena, cases[i].text, PLAN_WAY_BACK);
        bool refused = text_starts_with(cases[i].back, "f: ");
        EXPECT(refused ? text_starts_with(back, cases[i].back) : text_equal(back, cases[i].back), "row %zu: %s", i,
               back);
        EXPECT_TEXT(read_plan(arena, cases[i].text, PLAN_TO_COMPARE), back);
        EXPECT(strstr(read_plan(arena, cases[i].text, PLAN_TO_CARRY_OUT), "not a plan to carry out"), "row %zu", i);
    }
}

TEST(a_doubtful_plan_is_refused_with_its_cause)
{
    static const struct {
        const char *json, *words;
    } cases[] = {
        {"", "f: it is empty"},
        {WITH_REPLICAS("[5.6]"), "column 67: 5.6 is not written as a whole number"},
        {WITH_REPLICAS("[5.0]"), "5.0 is not written as a whole number"},
        {WITH_REPLICAS("['5,6']"), "\"5,6\" is not written as a whole number"},
        {WITH_REPLICAS("['']"), "\"\" is not written as a whole number"},
        {WITH_REPLICAS("[4294967301]"), "4294967301 is out of range"},
        {WITH_REPLICAS("['4294967301']"), "\"4294967301\" is out of range"},
        {WITH_REPLICAS("[-1]"), "-1 is out of range"},
        {WITH_REPLICAS("[1,null]"), "expected a number in \"replicas\", found null"},
        {WITH_REPLICAS("null"), "expected an array in \"replicas\", found null"},
        {WITH_REPLICAS("[1],'replicas':[2]"), "\"replicas\" is given twice"},
        {WITH_REPLICAS("[1],'log_dir':['/a']"), "did you mean \"log_dirs\"?"},
        {WITH_REPLICAS("[1,2],'log_dirs':['/a']"), "1 entry for 2 replicas"},
        {WITH_REPLICAS("[1],'log_dirs':['any','/a']"), "2 entries for 1 replica"},
        {WITH_REPLICAS("[1],'log_dirs':['data/1']"), "neither \"any\" nor an absolute path"},
        {WITH_REPLICAS("[1],'log_dirs':[1]"), "expected a string in \"log_dirs\""},
        {ROW("'topic':'t','replicas':[1]"), "the key \"partition\" is missing"},
        {ROW("'topic':7,'partition':0,'replicas':[1]"), "expected a string in \"topic\", found 7"},
        {"{'version':2,'partitions':[]}", "version 2 is not supported"},
        {"{'verison':1,'partitions':[]}", "did you mean \"version\"?"},
        {"{'version':1}", "the key \"partitions\" is missing"},
        {"{'version':1,'topics':[{'topic':'t'}]}", "--topics-file"},
        {"{'version':1,'brokers':[]}", "--sizes"},
        {"[{'topic':'t','partition':0,'replicas':[1]}]", "expected an object, found an array"},
        {"[\n{'topic':'t'},\n{'topic':'u'}\n]", "expected an object, found an array"},
        {"# tonight\n" NEW, "line 1, column 1: not valid JSON: comments"},
        {"'version':1,'partitions':[\n{'topic':'t'},\n{'topic':'u'}]}", "line 1, column 10: not valid JSON"},
        {NEW "\nand more", "line 2, column 1: not valid JSON"},
        {PROPOSED "\n" NEW ",{'topic':'t','partition':1,'replicas':[1]}]}", "outside all brackets"},
        {"Partitions reassignment failed due to something", "line 1, column 1: not valid JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *result = read_plan(arena, cases[i].json, PLAN_TO_CARRY_OUT);
        EXPECT(text_starts_with(result, "f: ") && strstr(result, cases[i].words), "row %zu: %s", i, result);
    }
}

TEST(a_list_of_replicas_has_a_limit)
{
    struct text ids = {0};
    for (int id = 1; id < JSON_BROKERS_LIMIT; id++)
        text_printf(arena, &ids, ",%d", id);
    const char *at_limit = read_plan(arena, arena_printf(arena, WITH_REPLICAS("[0%s]"), ids.items), PLAN_WAY_BACK);
    const char *over = read_plan(arena, arena_printf(arena, WITH_REPLICAS("[0%s,0]"), ids.items), PLAN_WAY_BACK);
    EXPECT(text_starts_with(at_limit, "t-0=0,1,2"), "%s", at_limit);
    EXPECT(strstr(over, "limit of 1000 brokers"), "%s", over);
}

TEST(what_preflight_judges_stays_in_with_its_line)
{
    struct text content = quoted(arena, "{'partitions':[\n"
                                        "{'topic':'b','partition':0,'replicas':[1,1]},\n\n"
                                        "{'topic':'b','partition':0,'replicas':[]},\n"
                                        "{'topic':'a','partition':0,'replicas':[1,2],'log_dirs':['any','/d']}]}");
    struct plan plan;
    REQUIRE(plan_parse(arena, "f", &content, PLAN_TO_CARRY_OUT, &plan, &err) && plan.count == 3);
    EXPECT(plan.items[0].line == 5 && !dirs_path(plan.items[0].dirs, 1), "a-0");
    EXPECT(text_equal(dirs_path(plan.items[0].dirs, 2), "/d"), "the directory of a-0");
    EXPECT(plan.items[1].line == 2 && plan.items[1].target.count == 2 && !plan.items[1].dirs, "first b-0");
    EXPECT(plan.items[2].line == 4 && plan.items[2].target.count == 0, "second b-0");
    EXPECT_TEXT(plan.file, "f");
}

TEST(a_plan_is_written_as_kafka_prints_it)
{
    struct text content = quoted(arena, NEW "\n");
    struct plan plan;
    REQUIRE(plan_parse(arena, "f", &content, PLAN_TO_CARRY_OUT, &plan, &err));
    char written[256] = "";
    FILE *stream = fmemopen(written, sizeof written, "w");
    REQUIRE(stream);
    plan_write(stream, &plan, PLAN_AS_KAFKA_PRINTS);
    fclose(stream);
    EXPECT_TEXT(written, content.items);
}

TEST(topics_files)
{
    static const struct {
        const char *json, *words;
    } cases[] = {
        {"\xef\xbb\xbf{'topics': [{'topic': 'b'},\r\n\t{'topic': 'a'}],  \r\n'version':1\r\n}", "<b, a>"},
        {"{'topics':['b','a']}", "<b, a>"},
        {"{'topics':[]}", "<>"},
        {"{'topics':[{'topic':'a','topic':'b'}]}", "given twice"},
        {"{'topics':[{'topci':'a'}]}", "did you mean \"topic\"?"},
        {"{'topic':[{'topic':'a'}]}", "did you mean \"topics\"?"},
        {"{'topics':[7]}", "expected an object in \"topics\", found 7"},
        {NEW, "this is a plan"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text content = quoted(arena, cases[i].json);
        struct names topics;
        const char *result = topics_file_parse(arena, "f", &content, &topics, &err)
                                 ? arena_printf(arena, "<%s>", names_text(arena, &topics, 9))
                                 : refusal(arena);
        EXPECT(strstr(result, cases[i].words), "row %zu: %s", i, result);
    }
}

TEST(election_files)
{
    struct text content = quoted(arena, "{'partitions':[{'topic':'b','partition':'1'},{'topic':'a','partition':2}]}");
    struct plan plan;
    REQUIRE(election_file_parse(arena, "f", &content, &plan, &err) && plan.count == 2);
    EXPECT_TEXT(move_name(arena, &plan.items[1]), "b-1");
    content = quoted(arena, "{'partitions':[{'topic':'b','partitions':1}]}");
    EXPECT(!election_file_parse(arena, "f", &content, &plan, &err), "a misspelt key was taken");
}

#define REPORT(directories) "{'version':1,'brokers':[{'broker':1,'logDirs':[" directories "]}]}"
#define DIRECTORY(replicas) "{'logDir':'/d','error':null,'partitions':[" replicas "]}"
#define REPLICA(name, size) "{'partition':'" name "','size':" size ",'offsetLag':0,'isFuture':false}"
#define SIZED(name, size) REPORT(DIRECTORY(REPLICA(name, size)))

TEST(sizes_files)
{
    static const struct {
        const char *text, *words;
    } cases[] = {
        {SIZED("a-2-4", "5000000000"), "<a-2/4=5000000000>"},
        {"\xef\xbb\xbfQuerying brokers\r\nReceived from brokers 1,2\r\n" SIZED("a-0", "'7'") "\r\n", "<a/0=7>"},
        {SIZED("a-0", "7") "\nQuerying\n" SIZED("a-0", "9") "\n" SIZED("a-0", "0"), "<a/0=9>"},
        {REPORT(DIRECTORY(REPLICA("a-0", "7") ",{'partition':'a-1','size':3,'offsetLag':4,'isFuture':true}")),
         "<a/0=7>"},
        {REPORT("{'logDir':'/x','error':'KafkaStorageException','partitions':[]}," DIRECTORY(REPLICA("a-0", "7"))),
         "<a/0=7>"},
        {SIZED("a", "7"), "\"a\" is not a partition"},
        {SIZED("a-4294967296", "7"), "is not a partition"},
        {SIZED("a-0", "1.5e9"), "1.5e9 is not written as a whole number"},
        {SIZED("a-0", "-1"), "-1 is out of range"},
        {SIZED("a-0", "100000000000000000") SIZED("a-1", "1"), "limit of 100 PB"},
        {REPORT(DIRECTORY("{'partition':'a-0','sise':7}")), "did you mean \"size\"?"},
        {"Querying brokers\n{'version':1,'brokers':[{'bro", "line 2, column 26: not valid JSON"},
        {SIZED("a-0", "7") "\n'version':1,'brokers':[{'broker':1,'logDirs':[]}]}", "line 2, column 1: not valid JSON"},
        {"Querying brokers\nException in thread main\n", "no JSON object"},
        {NEW, "not a file of partition sizes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text content = quoted(arena, cases[i].text), found = {0};
        struct sizes sizes;
        bool ok = sizes_parse(arena, "f", &content, &sizes, &err);
        VEC_EACH (size, &sizes)
            text_printf(arena, &found, "%s/%d=%lld", size->topic, size->partition, (long long)size->bytes);
        const char *result = ok ? arena_printf(arena, "<%s>", text_string(&found)) : refusal(arena);
        EXPECT(strstr(result, cases[i].words), "row %zu: %s", i, result);
    }
}

TEST(config_files_never_show_a_value)
{
    static const struct {
        const char *text, *words;
    } cases[] = {
        {"\xef\xbb\xbf# why\r\n\r\n  a.b-c\t= x=y#z  \r\n; more\r\nd=", "<3:a.b-c=x=y#z|5:d=|>"},
        {"a = 1\rb = 2\r", "<1:a=1|2:b=2|>"},
        {"a = \" x # y \"\nb = '\"'", "<1:a= x # y |2:b=\"|>"},
        {"a=#x", "<1:a=#x|>"},
        {"", "<>"},
        {"a = 1\ndigest ops:secret", "f: line 2: this line is not of the form"},
        {"ops:secret=", "f: line 1: this line is not of the form"},
        {"[zkadmin]\n", "f: line 1: this line is not of the form"},
        {"a = secret # ours", "f: line 1: the value seems to be followed by a comment"},
        {"a =\u00a0secret", "f: line 1: this line holds a no-break space"},
        {"a\u00a0= secret", "f: line 1: this line holds a no-break space"},
        {"a = \u201csecret\u201d", "curly quote"},
        {"a = '\u00a0'", "<1:a=\u00a0|>"},
        {"a = \"secret", "f: line 1: the value begins with a quote"},
        {"a = secret\n\na = secret", "f: line 3: a is already set on line 1"},
        {"a = secret\xe9", "f: line 1, column 11: it is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text content = {0}, found = {0};
        text_printf(arena, &content, "%s", cases[i].text);
        struct settings settings;
        bool ok = config_file_parse(arena, "f", &content, &settings, &err);
        VEC_EACH (setting, &settings)
            text_printf(arena, &found, "%u:%s=%s|", setting->line, setting->key, setting->value);
        const char *result = ok ? arena_printf(arena, "<%s>", text_string(&found)) : refusal(arena);
        EXPECT(strstr(result, cases[i].words) && !strstr(result, "secret"), "row %zu: %s", i, result);
    }
}
