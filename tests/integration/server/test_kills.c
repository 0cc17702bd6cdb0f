/* SIGKILL at random moments, while clients load, change, drop and submit.
 * $QOG_TEST_KILLS says how often, and $QOG_TEST_SEED varies the moments. */
#include "saved.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

enum { CLIENTS = 3, BITS = 120, USUAL_KILLS = 8, MOST_MICROSECONDS = 150000 };

/* All that a name stands for. Version 0 is no model. */
typedef struct contents {
    int64_t version;
    int weight;
    bool solved; /* its pool holds the solution of all ones */
} contents;

typedef struct client {
    char name[16];
    unsigned seed;
    qog_recipe *recipe, *changes;
    contents acknowledged, asked; /* the server may have either */
    qog_status status;
    char error[512];
    int requests;
} client;

static qog_status change(client *self, qog_server *own, qog_model *model) {
    uint8_t ones[BITS];
    memset(ones, 1, sizeof ones);
    int choice = model ? rand_r(&self->seed) % 8 : 7;
    if (choice == 0) {
        self->asked = (contents){0};
        return qog_model_drop(own, self->name);
    }
    if (choice <= 2) {
        self->asked.solved = true;
        return qog_model_submit(model, ones, 1, NULL);
    }
    qog_recipe *recipe = choice <= 4 ? self->changes : self->recipe;
    self->asked = (contents){self->acknowledged.version + 1, ++self->requests, false};
    QOG_TRY(qog_recipe_set_number(recipe, "w", self->asked.weight));
    return choice <= 4 ? qog_model_set(model, recipe, true, NULL)
                       : qog_model_load(own, recipe, self->name, NULL);
}

static void *keep_changing(void *argument) {
    client *self = argument;
    qog_server *own;
    self->status = qog_server_connect(CONNECT(.socket = daemon_under_test.socket), &own);
    while (self->status == QOG_OK) {
        qog_model *model = NULL;
        self->acknowledged = self->asked;
        if (self->acknowledged.version)
            self->status = qog_model_open(own, self->name, &model);
        if (self->status == QOG_OK)
            self->status = change(self, own, model);
        qog_model_close(model);
    }
    snprintf(self->error, sizeof self->error, "%s", qog_error_message());
    qog_server_close(own);
    return NULL;
}

static bool matches(contents wanted, int64_t version, bool solved) {
    return wanted.version == version && wanted.solved == solved;
}

/* Returns whether the request that was cut off had taken effect. */
static bool check(client *self) {
    if (self->status != QOG_NO_SERVER)
        QOG_TEST_FAIL("%s got status %d: %s", self->name, self->status, self->error);
    qog_model *model = NULL;
    int64_t version = qog_model_open(server, self->name, &model) ? 0 : qog_model_version(model);
    qog_model_close(model);
    bool solved = version && *best_counts(self->name);
    bool as_acknowledged = matches(self->acknowledged, version, solved);
    if (as_acknowledged)
        self->asked = self->acknowledged;
    if (!matches(self->asked, version, solved))
        QOG_TEST_FAIL("%s came back as version %d, %s, after version %d was acknowledged",
                      self->name, (int)version, solved ? "solved" : "unsolved",
                      (int)self->acknowledged.version);
    if (version)
        assert_restored(self->name, version, self->asked.weight);
    return !as_acknowledged;
}

static void kill_while_busy(client *clients, unsigned microseconds) {
    pthread_t threads[CLIENTS];
    for (int k = 0; k < CLIENTS; k++)
        assert_int_equal(pthread_create(&threads[k], NULL, keep_changing, &clients[k]), 0);
    usleep(microseconds);
    kill(daemon_under_test.process.pid, SIGKILL);
    for (int k = 0; k < CLIENTS; k++)
        pthread_join(threads[k], NULL);
    kill_server();
}

static int setting(const char *name, int usual) {
    const char *text = getenv(name);
    return text && *text ? (int)strtol(text, NULL, 10) : usual;
}

static void every_acknowledged_change_survives_a_kill(void **state) {
    (void)state;
    static client clients[CLIENTS];
    unsigned seed = (unsigned)setting("QOG_TEST_SEED", 1);
    for (int k = 0; k < CLIENTS; k++) {
        clients[k] = (client){.seed = (unsigned)rand_r(&seed), .recipe = table_recipe(BITS, 1)};
        snprintf(clients[k].name, sizeof clients[k].name, "m%d", k);
        QOG_ASSERT_OK(qog_recipe_create(NULL, NULL, &clients[k].changes));
        QOG_ASSERT_OK(qog_model_load(server, clients[k].recipe, clients[k].name, NULL));
        clients[k].acknowledged = clients[k].asked = (contents){1, 1, false};
    }
    int kills = setting("QOG_TEST_KILLS", USUAL_KILLS), half_done = 0, unheard = 0, versions = 0;
    for (int round = 0; round < kills; round++) {
        kill_while_busy(clients, (unsigned)rand_r(&seed) % MOST_MICROSECONDS);
        half_done += count_saved("*.tmp") > 0;
        start_saving_server();
        for (int k = 0; k < CLIENTS; k++)
            unheard += check(&clients[k]);
        assert_string_equal(warnings_now(), "");
        assert_int_equal(count_saved("*"), status_now().models + 1);
    }
    for (int k = 0; k < CLIENTS; k++) {
        versions += clients[k].requests;
        qog_recipe_free(clients[k].recipe);
        qog_recipe_free(clients[k].changes);
    }
    print_message("%d kills over %d versions: %d left a folder half written, and %d changes were "
                  "saved but never acknowledged\n",
                  kills, versions, half_done, unheard);
}

int main(int count, char **arguments) {
    play_role(count, arguments);
    const struct CMUnitTest tests[] = {SAVING_TEST(every_acknowledged_change_survives_a_kill)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
