/* Calibration: what it finds, where it is kept, what it feeds, and the floor of a decision. */
#include <math.h>
#include <unistd.h>

#include "cache/calibration_file.h"
#include "cache/scratch.h"
#include "dispatch/fake_device.h"
#include "support/random.h"

#define STORED CACHE ".calibration"

static double jitter_ns;

static int work_on_host(uint64_t units, void *stream, void *user)
{
    (void)stream;
    rig *world = user;
    rig_work(world, 7 * (double)units + jitter_ns * random_unit(&world->random));
    return 0;
}

static kpick_calibration calibrate(rig *world, uint32_t flags)
{
    kpick_calibrate_options options = {sizeof options, .work = work_on_host, .user = world,
                                       .flags = flags};
    kpick_calibration found = {.struct_size = sizeof found};
    assert_ok(kpick_calibrate(world->context, &options, &found));
    return found;
}

TEST(it_finds_a_fake_clocks_properties_once)
{
    rig *world = rig_open((rig_options){.cache_path = CACHE});
    world->read_ns = 40;
    world->tick_ns = 20;
    jitter_ns = 200;
    double start_ns = world->now_ns;
    kpick_calibration found = calibrate(world, 0);
    assert_true(world->now_ns - start_ns < 1e9 && !found.cached);
    assert_float_equal(found.resolution_ns, 20, 0);
    assert_float_equal(found.clock_cost_ns, 40, 0);
    assert_float_equal(found.jitter_ns, 100, 21);
    assert_true(found.floor_ns >= 1000 && found.batched_floor_ns < 1);
    assert_int_equal(found.stall_evidence, KPICK_STALLS_UNTESTED);
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++) {
        double length_ns = 1000 * pow(10, (double)i);
        assert_in_range(found.noise_at_ns[i], 0.75 * length_ns, 1.25 * length_ns);
        assert_float_equal(found.noise[i] * found.noise_at_ns[i], 100, 41);
    }

    long reads = world->clock_reads;
    assert_true(calibrate(world, 0).cached && world->clock_reads == reads);
    assert_false(calibrate(world, KPICK_CALIBRATE_AGAIN).cached);
    assert_int_equal(access(STORED, F_OK), -1);
    rig_close(world);

    world = rig_open((rig_options){.no_evidence = true});
    found = calibrate(world, 0);
    assert_true(!found.cached && found.stall_evidence == KPICK_STALLS_ABSENT);
    rig_close(world);
}

static int work_on_device(uint64_t units, void *stream, void *user)
{
    fake_device *device = user;
    assert_ptr_equal(stream, device);
    device->busy_until_ns = device->world->now_ns + 20e3 + 10 * (double)units;
    return device->broken;
}

TEST(a_devices_launch_cost_raises_its_floor)
{
    for (int calibrated = 0; calibrated < 2; calibrated++) {
        fake_device device;
        rig *world = fake_device_open(&device, (rig_options){0}, 100);
        fake_device_add(world, "a", 25e3, 0);
        fake_device_add(world, "b", 35e3, 0);
        kpick_calibrate_options options = {sizeof options, &device.base, .work = work_on_device,
                                           .user = &device};
        kpick_calibration found = {.struct_size = sizeof found};
        if (calibrated) {
            assert_ok(kpick_calibrate(world->context, &options, &found));
            assert_true(found.launch_ns == 20e3 && found.wall_launch_ns == 20e3);
            assert_true(found.resolution_ns == 100 && found.floor_ns == 40e3);
            assert_true(found.noise_at_ns[0] == 0 && found.noise_at_ns[3] > 0);
        }
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_int_equal(rig_decision(world).below_floor, calibrated);

        options =
            (kpick_calibrate_options){sizeof options, &device.base, .flags = KPICK_CALIBRATE_AGAIN};
        assert_ok(kpick_calibrate(world->context, &options, &found));
        assert_true(device.flushes > 0 && found.noise_at_ns[3] == 7e6);
        device.broken = true;
        assert_refused(kpick_calibrate(world->context, &options, &found), KPICK_ERROR_DEVICE_LOST,
                       "illegal address");
        fake_device_close(&device);
    }
}

TEST(it_sets_batches_and_margins)
{
    for (int calibrated = 0; calibrated < 2; calibrated++) {
        rig *world = rig_open((rig_options){0});
        rig_add(world, "a", 1000);
        rig_add(world, "b", 1100);
        jitter_ns = 400;
        if (calibrated)
            calibrate(world, 0);
        assert_ok(kpick_tune(world->op, NULL, NULL));
        kpick_decision *made;
        assert_ok(kpick_decision_get(world->op, NULL, &made));
        uint32_t runs = kpick_decision_sample(made, made->sample_count - 1)->runs;
        assert_in_range(runs, calibrated ? 12 : 1, calibrated ? 25 : 1);
        kpick_decision_destroy(made);

        /* Live calls are timed alone, and a lead of one step shows nothing. */
        world->tick_ns = 100;
        if (calibrated)
            calibrate(world, KPICK_CALIBRATE_AGAIN);
        assert_ok(kpick_rerace(world->op, NULL));
        rig_decide(world);
        assert_int_equal(rig_decision(world).verdict, calibrated ? KPICK_PROVISIONAL : KPICK_CLEAR);
        rig_close(world);
    }
}

TEST(a_decision_below_the_floor_says_so_with_no_calibration)
{
    static const struct {
        double a_ns, b_ns;
        bool below;
    } cases[] = {{2300, 3400, true}, {2300, 900e3, false}, {200300, 900e3, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = rig_open((rig_options){0});
        world->tick_ns = 1000;
        rig_add(world, "a", cases[i].a_ns);
        rig_add(world, "b", cases[i].b_ns);
        rig_decide(world);
        long reads = world->clock_reads;
        kpick_decision *made;
        assert_ok(kpick_decision_get(world->op, NULL, &made));
        assert_int_equal(world->clock_reads, reads);
        assert_int_equal(made->below_floor, cases[i].below);
        assert_int_equal(
            !strstr(kpick_decision_impl(made, 0)->reason, "below the floor of 50.0 us"),
            !cases[i].below);
        kpick_decision_destroy(made);
        rig_close(world);
    }
}

static void count_entry(const char *identity, const kpick_calibration *found, void *floors)
{
    ((double *)floors)[*identity - 'a'] = found->floor_ns;
}

TEST(the_file_keeps_one_entry_for_each_device)
{
    const logger log = {.write = record_log, .level = KPICK_LOG_WARNING};
    write_text(STORED,
               "{\"kpick_calibration\":2,\"device\":\"a\"}\n"
               "{\"kpick_calibration\":1,\"device\":\"c\",\"floor_ns\":4}\n"
               "{\"kpick_calibration\":1,\"device\":\"b\",\"stall_evidence\":\"works\",\"noise\":["
               "{\"at_ns\":1e3,\"spread\":0.1},{\"at_ns\":1e4,\"spread\":0},{\"at_ns\":0,\"spread\""
               ":0},{\"at_ns\":0,\"spread\":0}],\"resolution_ns\":1,\"clock_cost_ns\":30,\"jitter_"
               "ns\":10,\"launch_ns\":2,\"wall_launch_ns\":2,\"floor_ns\":300,\"batched_floor_ns\":"
               "20}\n{\"kpick_cal");
    calibration_file_store(CACHE, "a", &(kpick_calibration){.floor_ns = 5}, &log);
    calibration_file_store(CACHE, "a", &(kpick_calibration){.floor_ns = 6}, &log);
    double floors[3] = {0};
    calibration_file_load(CACHE, count_entry, floors);
    assert_true(floors[0] == 6 && floors[1] == 300 && floors[2] == 0 && logged.warnings == 0);
    assert_int_equal(count_lines(STORED), 4);
    assert_contains(read_text(STORED), "{\"kpick_calibration\":2,\"device\":\"a\"}\n");

    write_text(STORED, "someone's notes\n");
    calibration_file_store(CACHE, "a", &(kpick_calibration){.floor_ns = 7}, &log);
    assert_contains(logged.warning, "some other file");
    assert_string_equal(read_text(STORED), "someone's notes\n");
}

TEST(the_systems_clock_is_calibrated_once_for_the_process)
{
    kpick_context *first, *second;
    kpick_context_options options = {sizeof options, .cache_path = CACHE};
    kpick_calibration found = {.struct_size = sizeof found};
    assert_ok(kpick_context_create(&options, &second));
    options.cache_path = "";
    assert_ok(kpick_context_create(&options, &first));
    assert_ok(kpick_calibrate(first, NULL, &found));
    assert_true(!found.cached && found.floor_ns > 0 && access(STORED, F_OK) != 0);
    assert_ok(kpick_calibrate(second, NULL, &found));
    assert_true(found.cached && access(STORED, F_OK) == 0 && access(CACHE, F_OK) != 0);
    assert_refused(
        kpick_calibrate(
            first, &(kpick_calibrate_options){sizeof(kpick_calibrate_options), .flags = 2}, NULL),
        KPICK_ERROR_INVALID, "unknown flag");
    kpick_context_destroy(first);
    kpick_context_destroy(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_finds_a_fake_clocks_properties_once),
        cmocka_unit_test(a_devices_launch_cost_raises_its_floor),
        cmocka_unit_test(it_sets_batches_and_margins),
        cmocka_unit_test(a_decision_below_the_floor_says_so_with_no_calibration),
        scratch_test(the_file_keeps_one_entry_for_each_device),
        scratch_test(the_systems_clock_is_calibrated_once_for_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
