/* The language's maths functions, in one text that every back end compiles (see portable.h).
 *
 * The C library's and CUDA's versions differ in their last bits, and a model must give the same
 * bytes everywhere. These use only operations that IEEE 754 defines exactly. They are good to a
 * few units in the last place. */

#define QOG_LN2_HIGH 0x1.62e42feep-1
#define QOG_LN2_LOW 0x1.a39ef35793c76p-33
#define QOG_LOG2_E 0x1.71547652b82fep0
#define QOG_PI 0x1.921fb54442d18p1

QOG_INLINE double qog_modulo_real(double x, double y) {
    double rest = fmod(x, y);
    return rest < 0 ? rest + fabs(y) : rest;
}

/* exp(r) - 1 by its series, for |r| up to 0.35. */
QOG_INLINE double qog_exp_series(double r) {
    double sum = 0;
    for (int k = 14; k >= 2; k--)
        sum = r / k * (1 + sum);
    return r + r * sum;
}

QOG_INLINE double qog_exp(double x) {
    if (!(fabs(x) < 746))
        return x < 0 ? 0 : x * INFINITY;
    double twos = qog_round(x * QOG_LOG2_E);
    double scaled = 1 + qog_exp_series(x - twos * QOG_LN2_HIGH - twos * QOG_LN2_LOW);
    int first = (int)twos / 2; /* in two steps, so that only the last one rounds */
    return scaled * ldexp(1.0, first) * ldexp(1.0, (int)twos - first);
}

/* The series s + sign s^3/3 + s^5/5 + sign s^7/7 ..., for |s| up to 0.27: atanh, or atan. */
QOG_INLINE double qog_odd_series(double s, double sign) {
    double step = sign * s * s;
    double sum = 0;
    for (int k = 29; k >= 3; k -= 2)
        sum = step * (1.0 / k + sum);
    return s + s * sum;
}

/* log(x / 2^twos), choosing twos to make it small. */
QOG_INLINE double qog_log_fraction(double x, int *twos) {
    *twos = 0;
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    double fraction = frexp(x, twos);
    if (fraction < 0x1.6a09e667f3bcdp-1) {
        fraction *= 2;
        --*twos;
    }
    return 2 * qog_odd_series((fraction - 1) / (fraction + 1), 1);
}

QOG_INLINE double qog_log(double x) {
    int twos;
    double rest = qog_log_fraction(x, &twos);
    return twos * QOG_LN2_HIGH + (rest + twos * QOG_LN2_LOW);
}

QOG_INLINE double qog_log2(double x) {
    int twos;
    double rest = qog_log_fraction(x, &twos);
    return twos + rest * QOG_LOG2_E;
}

/* A whole exponent goes by squaring, so that powers which a double can hold are exact. */
QOG_INLINE double qog_power(double x, double y) {
    if (y != trunc(y) || !(fabs(y) < 0x1p31))
        return x == 1 ? 1 : qog_exp(y * qog_log(x));
    double result = 1;
    for (int left = (int)fabs(y); left > 0; left /= 2, x *= x)
        result *= left % 2 ? x : 1;
    return y < 0 ? 1 / result : result;
}

QOG_INLINE double qog_log10(double x) {
    double value = qog_log(x) * 0x1.bcb7b1526e50ep-2;
    double whole = qog_round(value);
    return fabs(whole) <= 22 && qog_power(10, whole) == x ? whole : value;
}

/* sin(x + shift * pi/2). Past |x| = 2^30 the reduction would lose digits, so that gives NaN. */
QOG_INLINE double qog_sine(double x, int shift) {
    if (!(fabs(x) < 0x1p30))
        return NAN;
    double turns = qog_round(x * 0x1.45f306dc9c883p-1);
    double r = x - turns * 0x1.921fbp0 - turns * 0x1.5110bp-22 - turns * 0x1.18469p-44 -
               turns * 0x1.13198a2e03707p-65;
    int quarter = ((int)turns + shift) & 3;
    double sum = 0;
    for (int k = quarter & 1 ? 18 : 19; k >= 2; k -= 2)
        sum = -(r * r) / (k * (k - 1)) * (1 + sum);
    double value = quarter & 1 ? 1 + sum : r + r * sum;
    return quarter & 2 ? -value : value;
}

QOG_INLINE double qog_tanh(double x) {
    double twice = -2 * fabs(x);
    double less = twice > -0.35 ? qog_exp_series(twice) : qog_exp(twice) - 1;
    double value = -less / (2 + less);
    return x < 0 ? -value : value;
}

QOG_INLINE double qog_atan2(double y, double x) {
    if (x == 0 && y == 0)
        return 0;
    bool steep = fabs(y) > fabs(x);
    double t = steep ? fabs(x / y) : fabs(y / x);
    double root3 = 0x1.bb67ae8584caap0;
    double angle = t > 0.268 ? QOG_PI / 6 + qog_odd_series((t * root3 - 1) / (root3 + t), -1)
                             : qog_odd_series(t, -1);
    angle = t == 1 ? QOG_PI / 4 : steep ? QOG_PI / 2 - angle : angle;
    angle = x < 0 ? QOG_PI - angle : angle;
    return y < 0 ? -angle : angle;
}
