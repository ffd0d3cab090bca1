// Written by `benches/fit_polynomials.py`.

/// (exp(z) − 1 − z) / z², from -0.3467 to 0.3468.
fn exp_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 2.5101470958845901e-08 as T;
        let p = p * z + 2.7620140312596169e-07 as T;
        let p = p * z + 2.7557265861784396e-06 as T;
        let p = p * z + 2.4801521186860744e-05 as T;
        let p = p * z + 1.9841269865091555e-04 as T;
        let p = p * z + 1.3888888917283960e-03 as T;
        let p = p * z + 8.3333333333294839e-03 as T;
        let p = p * z + 4.1666666666623990e-02 as T;
        let p = p * z + 1.6666666666666669e-01 as T;
        let p = p * z + 5.0000000000000011e-01 as T;
        p
    } else {
        let p = 1.392671163e-03 as T;
        let p = p * z + 8.363203879e-03 as T;
        let p = p * z + 4.166654995e-02 as T;
        let p = p * z + 1.666657684e-01 as T;
        let p = p * z + 5.000000000e-01 as T;
        p
    }
}

/// (2 atanh(s) / s − 2) / z, for z = s², from 0.0 to 0.0295.
fn ln_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 1.4619343453558123e-01 as T;
        let p = p * z + 1.5331487235861371e-01 as T;
        let p = p * z + 1.8182896183483246e-01 as T;
        let p = p * z + 2.2222211037816586e-01 as T;
        let p = p * z + 2.8571428626570206e-01 as T;
        let p = p * z + 3.9999999999898189e-01 as T;
        let p = p * z + 6.6666666666666696e-01 as T;
        p
    } else {
        let p = 2.958215895e-01 as T;
        let p = p * z + 3.998873183e-01 as T;
        let p = p * z + 6.666668516e-01 as T;
        p
    }
}

/// (`ln_series` − 2/3) / z, from 0.0 to 0.0295.
fn ln_long_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 1.1725771221853913e-01 as T;
        let p = p * z + 1.1705988156496179e-01 as T;
        let p = p * z + 1.3334813971292214e-01 as T;
        let p = p * z + 1.5384594791762346e-01 as T;
        let p = p * z + 1.8181818336992570e-01 as T;
        let p = p * z + 2.2222222221648821e-01 as T;
        let p = p * z + 2.8571428571429380e-01 as T;
        let p = p * z + 4.0000000000000002e-01 as T;
        p
    } else {
        let p = 1.912243040e-01 as T;
        let p = p * z + 2.220468941e-01 as T;
        let p = p * z + 2.857153246e-01 as T;
        let p = p * z + 3.999999990e-01 as T;
        p
    }
}

/// (sinh(x) / x − 1) / z, for z = x², from 0.0 to 1.
fn sinh_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 7.7461785930189272e-13 as T;
        let p = p * z + 1.6057679623801635e-10 as T;
        let p = p * z + 2.5052117695907823e-08 as T;
        let p = p * z + 2.7557319191381816e-06 as T;
        let p = p * z + 1.9841269841324198e-04 as T;
        let p = p * z + 8.3333333333332985e-03 as T;
        let p = p * z + 1.6666666666666666e-01 as T;
        p
    } else {
        let p = 2.806280258e-06 as T;
        let p = p * z + 1.983810197e-04 as T;
        let p = p * z + 8.333339676e-03 as T;
        let p = p * z + 1.666666665e-01 as T;
        p
    }
}

/// (tanh(x) / x − 1) / z, for z = x², from 0.0 to 0.5625.
fn tanh_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = -1.6408599646790437e-06 as T;
        let p = p * z + 1.0048053928115052e-05 as T;
        let p = p * z + -3.4494724699959770e-05 as T;
        let p = p * z + 9.4247629764915706e-05 as T;
        let p = p * z + -2.3809406936978130e-04 as T;
        let p = p * z + 5.8974699869532841e-04 as T;
        let p = p * z + -1.4557818253310680e-03 as T;
        let p = p * z + 3.5921213885060418e-03 as T;
        let p = p * z + -8.8632349874391021e-03 as T;
        let p = p * z + 2.1869488509711037e-02 as T;
        let p = p * z + -5.3968253967582078e-02 as T;
        let p = p * z + 1.3333333333332661e-01 as T;
        let p = p * z + -3.3333333333333331e-01 as T;
        p
    } else {
        let p = 1.909502452e-03 as T;
        let p = p * z + -7.933807623e-03 as T;
        let p = p * z + 2.161531890e-02 as T;
        let p = p * z + -5.393585355e-02 as T;
        let p = p * z + 1.333317964e-01 as T;
        let p = p * z + -3.333333214e-01 as T;
        p
    }
}

/// erf(x) / x − 1, for z = x², from 0.0 to 1.
fn erf_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = -7.7958988269985029e-10 as T;
        let p = p * z + 1.3720064546775592e-08 as T;
        let p = p * z + -1.6208483801871181e-07 as T;
        let p = p * z + 1.6447424703317288e-06 as T;
        let p = p * z + -1.4924736907419654e-05 as T;
        let p = p * z + 1.2055294904839707e-04 as T;
        let p = p * z + -8.5483259753896918e-04 as T;
        let p = p * z + 5.2239776071164225e-03 as T;
        let p = p * z + -2.6866170643237770e-02 as T;
        let p = p * z + 1.1283791670945006e-01 as T;
        let p = p * z + -3.7612638903183543e-01 as T;
        let p = p * z + 1.2837916709551256e-01 as T;
        p
    } else {
        let p = 7.875875063e-05 as T;
        let p = p * z + -8.016864287e-04 as T;
        let p = p * z + 5.189087423e-03 as T;
        let p = p * z + -2.685421201e-02 as T;
        let p = p * z + 1.128359472e-01 as T;
        let p = p * z + -3.761262667e-01 as T;
        let p = p * z + 1.283791658e-01 as T;
        p
    }
}

/// erfc(x) exp(x²), for z = 3 / (x + 2) − 0.7, from -0.326 to 0.301.
fn erfc_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 1.6810833144323395e-05 as T;
        let p = p * z + 2.1994392551162353e-04 as T;
        let p = p * z + -2.3687428325896092e-04 as T;
        let p = p * z + -3.4427708707801351e-04 as T;
        let p = p * z + 8.9709158307834270e-04 as T;
        let p = p * z + 5.9899739241962536e-05 as T;
        let p = p * z + -2.4651564853415534e-03 as T;
        let p = p * z + 1.5202638025076053e-03 as T;
        let p = p * z + 6.9676225630416087e-03 as T;
        let p = p * z + -7.2792106021263908e-03 as T;
        let p = p * z + -2.7677994686313542e-02 as T;
        let p = p * z + 1.8959200642269199e-02 as T;
        let p = p * z + 1.8412524855097770e-01 as T;
        let p = p * z + 4.0174662584826781e-01 as T;
        let p = p * z + 5.2801692615113072e-01 as T;
        let p = p * z + 2.2796733804486860e-01 as T;
        p
    } else {
        let p = -7.574678429e-03 as T;
        let p = p * z + -2.655759507e-02 as T;
        let p = p * z + 1.901438540e-02 as T;
        let p = p * z + 1.840719433e-01 as T;
        let p = p * z + 4.017447820e-01 as T;
        let p = p * z + 5.280175696e-01 as T;
        let p = p * z + 2.279673463e-01 as T;
        p
    }
}

/// (sin(x) / x − 1) / z, for z = x², from 0.0 to 0.62.
fn sin_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 1.5917412836707159e-10 as T;
        let p = p * z + -2.5051121875169604e-08 as T;
        let p = p * z + 2.7557316054593912e-06 as T;
        let p = p * z + -1.9841269836665880e-04 as T;
        let p = p * z + 8.3333333333308873e-03 as T;
        let p = p * z + -1.6666666666666666e-01 as T;
        p
    } else {
        let p = -1.958660528e-04 as T;
        let p = p * z + 8.332742305e-03 as T;
        let p = p * z + -1.666666463e-01 as T;
        p
    }
}

/// (cos(x) − 1 + z/2) / z², for z = x², from 0.0 to 0.62.
fn cos_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = -1.1382184214477387e-11 as T;
        let p = p * z + 2.0876140031390971e-09 as T;
        let p = p * z + -2.7557317241727759e-07 as T;
        let p = p * z + 2.4801587298707701e-05 as T;
        let p = p * z + -1.3888888888887359e-03 as T;
        let p = p * z + 4.1666666666666664e-02 as T;
        p
    } else {
        let p = 2.454665377e-05 as T;
        let p = p * z + -1.388829706e-03 as T;
        let p = p * z + 4.166666463e-02 as T;
        p
    }
}

/// (asin(x) / x − 1) / z, for z = x², from 0.0 to 0.25.
fn asin_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 2.8757851367602325e-02 as T;
        let p = p * z + -1.4851887071528907e-02 as T;
        let p = p * z + 1.7400879442887148e-02 as T;
        let p = p * z + 5.4575067185637840e-03 as T;
        let p = p * z + 1.0322814350205200e-02 as T;
        let p = p * z + 1.1479177415181617e-02 as T;
        let p = p * z + 1.3971212973553311e-02 as T;
        let p = p * z + 1.7352392720869945e-02 as T;
        let p = p * z + 2.2372172942149889e-02 as T;
        let p = p * z + 3.0381944138531247e-02 as T;
        let p = p * z + 4.4642857146355429e-02 as T;
        let p = p * z + 7.4999999999984329e-02 as T;
        let p = p * z + 1.6666666666666669e-01 as T;
        p
    } else {
        let p = 3.369084720e-02 as T;
        let p = p * z + 1.714923836e-02 as T;
        let p = p * z + 3.110066274e-02 as T;
        let p = p * z + 4.459940153e-02 as T;
        let p = p * z + 7.500094543e-02 as T;
        let p = p * z + 1.666666634e-01 as T;
        p
    }
}

/// (atan(x) / x − 1) / z, for z = x², from 0.0 to 0.361.
fn atan_series<T: AnyFloat>(z: T) -> T {
    if is_double::<T>() {
        let p = 4.2154980944129842e-03 as T;
        let p = p * z + -1.5227124944651555e-02 as T;
        let p = p * z + 2.8577076750966490e-02 as T;
        let p = p * z + -3.9168707599544265e-02 as T;
        let p = p * z + 4.6445101124209562e-02 as T;
        let p = p * z + -5.2400658221006556e-02 as T;
        let p = p * z + 5.8790958994871197e-02 as T;
        let p = p * z + -6.6663427512307444e-02 as T;
        let p = p * z + 7.6922856462897607e-02 as T;
        let p = p * z + -9.0909081128788968e-02 as T;
        let p = p * z + 1.1111111084995498e-01 as T;
        let p = p * z + -1.4285714285348933e-01 as T;
        let p = p * z + 1.9999999999997981e-01 as T;
        let p = p * z + -3.3333333333333331e-01 as T;
        p
    } else {
        let p = 3.329600459e-02 as T;
        let p = p * z + -7.621164336e-02 as T;
        let p = p * z + 1.085939128e-01 as T;
        let p = p * z + -1.426538064e-01 as T;
        let p = p * z + 1.999938474e-01 as T;
        let p = p * z + -3.333333026e-01 as T;
        p
    }
}
