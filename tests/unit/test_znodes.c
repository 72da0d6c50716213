#include "format/znodes/znodes.h"
#include "quoted.h"
#include "unit.h"

static struct error err;

static const struct znode *holding(struct arena *arena, const char *json)
{
    struct text data = json ? quoted(arena, json) : (struct text){0};
    struct znode node = {.status = ZNODE_FOUND, .data = data.items, .length = data.count, .version = 42};
    return arena_copy(arena, &node, 1, sizeof node);
}

TEST(every_shape_of_broker)
{
    static const struct {
        const char *json, *address, *rack;
    } cases[] = {
        {"{'version':1,'host':'k1','port':9092,'jmx_port':-1,'timestamp':'17'}", "k1:9092", NULL},
        {"{'version':2,'host':'k1','port':9092,'endpoints':['PLAINTEXT:\\/\\/k1:9092']}", "k1:9092", NULL},
        {"{'version':3,'host':'k1','port':9092,'endpoints':[],'rack':'z\\u00fcrich'}", "k1:9092", "z\xc3\xbcrich"},
        {"{'listener_security_protocol_map':{'A':'SSL','B':'SSL'},'endpoints':['A://[::1]:9093','B://k1:9094'],"
         "'rack':null,'host':null,'port':-1,'version':4}",
         "[::1]:9093", NULL},
        {"{'features':{'x':{'rack':'no'}},'version':5,'host':null,'port':-1,'rack':'/a/b','new':1.5e3}", NULL, "/a/b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct broker broker = {.id = 7};
        EXPECT(decode_broker(arena, holding(arena, cases[i].json), &broker, &err), "row %zu: %s", i, err.message);
        EXPECT_TEXT(broker.address, cases[i].address);
        EXPECT_TEXT(broker.rack, cases[i].rack);
        EXPECT_NUMBER(broker.id, 7, "id");
    }
}

static const char *topic_text(struct arena *arena, const struct topic *topic)
{
    struct text text = {0};
    VEC_EACH (partition, &topic->partitions)
        text_printf(arena, &text, "%d=%s+%s-%s ", partition->id, brokers_text(arena, partition->replicas),
                    partition->adding.count ? brokers_text(arena, partition->adding) : "",
                    partition->removing.count ? brokers_text(arena, partition->removing) : "");
    return text_string(&text);
}

TEST(every_shape_of_topic)
{
    static const struct {
        const char *json, *partitions, *id;
        bool marks_moves;
    } cases[] = {
        {"{'version':1,'partitions':{'10':[3,1],'2':[1,2],'0':[1001]}}", "0=1001+- 2=1,2+- 10=3,1+- ", NULL, false},
        {"{'version':1,'partitions':{}}", "", NULL, false},
        {"{'version':2,'partitions':{'0':[1,2]},'adding_replicas':{},'removing_replicas':{}}", "0=1,2+- ", NULL, true},
        {"{'removing_replicas':{'1':[2]},'adding_replicas':{'1':[3,4]},'partitions':{'1':[3,4,1,2],'0':[1,1]},"
         "'topic_id':'q1w2e3r4t5y6u7i8o9p0aQ','version':3,'observers':{}}",
         "0=1,1+- 1=3,4,1,2+3,4-2 ", "q1w2e3r4t5y6u7i8o9p0aQ", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct topic topic = {0};
        EXPECT(decode_topic(arena, holding(arena, cases[i].json), &topic, &err), "row %zu: %s", i, err.message);
        EXPECT_TEXT(topic_text(arena, &topic), cases[i].partitions);
        EXPECT_TEXT(topic.id, cases[i].id);
        EXPECT_NUMBER(topic.marks_moves, cases[i].marks_moves, cases[i].json);
    }
}

TEST(a_malformed_topic_gives_only_its_cause)
{
    static const struct {
        const char *json, *cause;
    } cases[] = {
        {NULL, "it is empty"},
        {"", "it is empty"},
        {"{'version':1}", "the key \"partitions\" is missing"},
        {"{'partitions':[[1]]}", "expected an object in \"partitions\", found an array"},
        {"{'partitions':{'0':1}}", "expected an array in \"0\", found 1"},
        {"{'partitions':{'x':[1]}}", "\"x\" is not written as a whole number"},
        {"{'partitions':{'0':[1],'00':[2]}}", "partition 0 is listed twice"},
        {"{'partitions':{'0':[4294967297]}}", "4294967297 is out of range: it must be from 0 to 2147483647"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT(!decode_topic(arena, holding(arena, cases[i].json), &(struct topic){0}, &err), "row %zu was taken", i);
        EXPECT_TEXT(err.message, cases[i].cause);
    }
}

TEST(states_with_and_without_a_leader)
{
    struct partition_state state;
    const char *json = "{'controller_epoch':2,'leader':3,'version':1,'leader_epoch':4,'isr':[3,1],"
                       "'leader_recovery_state':1}";
    REQUIRE(decode_state(arena, holding(arena, json), &state, &err));
    EXPECT(state.leader == 3 && state.leader_epoch == 4 && state.controller_epoch == 2 && state.version == 42, "%s",
           json);
    EXPECT_TEXT(brokers_text(arena, state.isr), "3,1");
    json = "{'controller_epoch':2,'leader':-1,'version':1,'leader_epoch':5,'isr':[]}";
    REQUIRE(decode_state(arena, holding(arena, json), &state, &err));
    EXPECT(state.leader == NO_BROKER && state.isr.count == 0, "%s", json);
    EXPECT(!decode_state(arena, holding(arena, "{'leader':1}"), &state, &err), "half a state was taken");
}

TEST(a_kraft_controller_is_told_by_its_epoch)
{
    static const struct {
        const char *json;
        bool kraft;
    } cases[] = {
        {"{'version':1,'brokerid':3,'timestamp':'17'}", false},
        {"{'version':2,'brokerid':3,'timestamp':'17','kraftControllerEpoch':-1}", false},
        {"{'version':2,'brokerid':3,'timestamp':'17','kraftControllerEpoch':0}", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct controller controller = {.epoch = 9};
        REQUIRE(decode_controller(holding(arena, cases[i].json), &controller, &err));
        EXPECT(controller.id == 3 && controller.kraft == cases[i].kraft && controller.version == 42 &&
                   controller.epoch == 9,
               "row %zu", i);
    }
}

TEST(controller_epoch_and_cluster_id)
{
    int32_t epoch;
    const char *id;
    EXPECT(decode_controller_epoch(holding(arena, "17"), &epoch, &err) && epoch == 17, "%s", err.message);
    EXPECT(!decode_controller_epoch(holding(arena, "17x"), &epoch, &err), "17x was taken");
    REQUIRE(decode_cluster_id(arena, holding(arena, "{'version':'1','id':'Zq-8_x'}"), &id, &err));
    EXPECT_TEXT(id, "Zq-8_x");
}

TEST(requests_get_no_key_beyond_kafkas)
{
    struct plan plan;
    const char *json = "{'partitions':[{'topic':'b','partition':1,'replicas':[3,1],'log_dirs':['any','/x']},"
                       "{'replicas':[],'partition':0,'topic':'a'}],'version':1}";
    REQUIRE(decode_reassignment(arena, holding(arena, json), &plan, &err));
    EXPECT_TEXT(encode_reassignment(arena, &plan),
                quoted(arena, "{'version':1,'partitions':[{'topic':'a','partition':0,'replicas':[]},"
                              "{'topic':'b','partition':1,'replicas':[3,1]}]}")
                    .items);
    json = "{'version':1,'partitions':[{'topic':'a','partition':0},{'topic':'b','partition':1}]}";
    EXPECT_TEXT(encode_election(arena, &plan), quoted(arena, json).items);
    EXPECT(decode_election(arena, holding(arena, json), &plan, &err) && plan.count == 2, "%s", err.message);
    EXPECT(!decode_reassignment(arena, holding(arena, json), &plan, &err) && plan.count == 0, "no replicas");
}

TEST(what_we_do_not_know_survives_a_rewrite_of_a_config)
{
    static const struct {
        const char *before, *after;
    } cases[] = {
        {NULL, "{'version':1,'config':{'k':'v'}}"},
        {"", "{'version':1,'config':{'k':'v'}}"},
        {"{'version':1,'config':null}", "{'version':1,'config':{'k':'v'}}"},
        {"{'config':{'z':'salt:a/b+c=,\\n','k':'old','gone':'1'},'owner':{'x':[1.50,null]},'version':2}",
         "{'config':{'z':'salt:a/b+c=,\\n','k':'v'},'owner':{'x':[1.50,null]},'version':2}"},
        {"{'version':1,'config':{'z':'first','z':'last'}}", "{'version':1,'config':{'z':'last','k':'v'}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config config = {.entity = "topics/t"};
        REQUIRE(decode_config(arena, holding(arena, cases[i].before), &config, &err));
        EXPECT(config.exists && config.version == 42 && text_equal(config.entity, "topics/t"), "row %zu", i);
        config_set(arena, &config, "k", "v");
        config_set(arena, &config, "gone", NULL);
        EXPECT_TEXT(encode_config(arena, &config), quoted(arena, cases[i].after).items);
    }
    EXPECT_TEXT(encode_config_notice(arena, "brokers/1"), "{\"version\":2,\"entity_path\":\"brokers/1\"}");
}

TEST(a_config_that_kafka_cannot_read_is_refused_without_its_secrets)
{
    static const char *const cases[] = {"{'config':{'retention.ms':1000}}", "{'config':{'a':null}}",
                                        "{'config':'secret'}", "'secret'", "{'config':{'a':'secret"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(!decode_config(arena, holding(arena, cases[i]), &(struct config){0}, &err) &&
                   !strstr(err.message, "secret"),
               "%s: %s", cases[i], err.message);
}
