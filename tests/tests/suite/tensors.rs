//! Tensors, their views, and `ndarray`, which also gives the expected values.

use ndarray::{Array, s};
use squall::prelude::f16;
use squall::{DType, Error, Shape, Tensor};

#[test]
fn views_agree_with_ndarray_and_copy_nothing() -> Result<(), Error> {
    let array = Array::from_iter(0..60_i16).into_shape_with_order((3, 4, 5)).unwrap();
    let (expected, memory) =
        (array.slice(s![1..3, .., 2..5]).permuted_axes([2, 0, 1]).to_owned().into_dyn(), array.as_ptr());
    let tensor = Tensor::try_from(array)?;
    let view = tensor.view().slice(0, 1..3)?.slice(2, 2..5)?.permute(&[2, 0, 1])?;
    assert_eq!(
        (tensor.as_ndarray::<i16>().unwrap().as_ptr(), tensor.reshape(&[60])?.bytes().as_ptr().cast()),
        (memory, memory)
    );
    assert_eq!(view.as_ndarray::<i16>().unwrap(), expected);
    assert_eq!(view.clone().transpose().to_tensor()?.as_ndarray::<i16>().unwrap(), expected.t());
    assert_eq!(Tensor::try_from(expected.t().to_owned())?.as_ndarray::<i16>().unwrap(), expected.t());
    assert!(view.clone().slice(1, 2..2)?.to_tensor()?.is_empty() && view.as_ndarray::<u16>().is_none());
    assert!(
        view.clone().slice(3, 0..1).is_err()
            && view.clone().slice(0, 0..4).is_err()
            && view.permute(&[0, 0, 1]).is_err()
    );
    Ok(())
}

#[test]
fn changing_a_tensor_leaves_its_clones_alone() -> Result<(), Error> {
    let mut tensor = Tensor::full(f16::ONE, &[2, 2])?;
    let clone = tensor.clone();
    tensor.fill(3_u8)?;
    tensor.as_ndarray_mut().unwrap()[[1, 0]] = f16::ZERO;
    assert_eq!((tensor.values().collect::<Vec<_>>(), clone.values().sum::<f64>()), (vec![3.0, 3.0, 0.0, 3.0], 4.0));
    assert_eq!(Tensor::from_bytes(DType::Bool, &[2], &[0, 7])?.as_slice(), Some(&[false, true][..]));
    assert!(Tensor::zeros(DType::U8, &[1])?.fill(256).is_err());
    Ok(())
}

#[test]
fn a_size_that_overflows_or_does_not_match_is_an_error() {
    assert!(Shape::new(&[usize::MAX, 2]).is_err() && Tensor::zeros(DType::F64, &[1 << 31, 1 << 31, 0]).is_err());
    assert!(Tensor::from_vec(vec![1.0; 5], &[2, 3]).is_err() && Tensor::from_bytes(DType::U32, &[2], &[0; 7]).is_err());
}

#[test]
fn a_conversion_rounds_once_and_never_to_infinity() -> Result<(), Error> {
    let half_way = 1.0 + 2_f64.powi(-11);
    let near =
        [half_way + 2_f64.powi(-30), half_way + 2_f64.powi(-52), half_way, half_way - 2_f64.powi(-30), 65_519.999];
    let rounded = Tensor::from_slice(&near)?.convert(DType::F16)?;
    // NumPy's `astype(np.float16).view(np.uint16)`.
    assert_eq!(
        Vec::from_iter(rounded.to_vec::<f16>()?.into_iter().map(f16::to_bits)),
        [15361, 15361, 15360, 15360, 31743]
    );
    for (finite, dtype) in [(1e300, DType::F32), (-70_000.0, DType::F16)] {
        let error = Tensor::from_slice(&[f64::INFINITY, f64::NAN, finite])?.convert(dtype).unwrap_err();
        assert!(error.to_string().contains("at index 2, is not a value of"), "{error}");
    }
    Ok(())
}

#[test]
fn rows_that_are_given_as_columns_are_refused_with_the_cure() -> Result<(), Error> {
    let columns = Tensor::zeros(DType::F32, &[3, 100])?;
    for error in [columns.to_vec::<[f32; 3]>().map(drop), columns.to_vec::<squall::prelude::Vec3>().map(drop)] {
        assert!(error.unwrap_err().to_string().contains("pass its transpose, of shape [100, 3]"));
    }
    Ok(())
}
