use squall::{Scalar, Tensor};
use squall_runner::line::rows_to_plot;
use squall_runner::output::Output;
use squall_runner::picture::{self, Block, Cell, Painter};
use squall_runner::wire::Named;

fn output<T: Scalar>(numbers: Vec<T>, shape: &[usize]) -> Output {
    Output::new(Named::new("x", Tensor::from_vec(numbers, shape).unwrap()))
}

fn saved_image<T: Scalar>(numbers: Vec<T>, shape: &[usize]) -> Vec<u8> {
    Painter::new(&output(numbers, shape), false).unwrap().for_file().unwrap().bytes().to_vec()
}

#[test]
fn spikes_and_what_is_not_finite_keep_their_indices() {
    let mut numbers = vec![0.0; 100_003];
    let special = [(7, f64::NAN), (8, f64::INFINITY), (54_321, f64::MAX), (54_322, f64::MIN)];
    special.iter().for_each(|(index, value)| numbers[*index] = *value);
    let long = output(numbers, &[100_003]);
    assert_eq!((long.extremes, long.nans, long.infinities), (Some([54_322, 54_321]), 1, 1));
    assert_eq!(long.histogram().iter().map(|bin| bin.count).sum::<u32>(), 100_001);
    let rows = rows_to_plot(&long, 0..100_003);
    assert!(rows.len() < 3000 && special.iter().all(|(index, _)| rows.contains(index)));
    assert_eq!(rows_to_plot(&long, 5..9), [5, 6, 7, 8]);
    assert_eq!(output::<f32>(Vec::new(), &[0]).extremes, None);
}

#[test]
fn a_pixel_shows_the_cell_that_stands_out_wherever_it_lies() {
    let block = Block { rows: 4, columns: 3 };
    for (value, colour) in [(f32::NAN, picture::NAN), (f32::NEG_INFINITY, picture::NEGATIVE_INFINITY), (-1.0, [0; 3])] {
        for index in 0..70 {
            let mut numbers = vec![1.0; 70];
            numbers[index] = value;
            let cells = output(numbers, &[7, 10]);
            let painter = Painter::new(&cells, false).unwrap();
            let pixel = Cell { row: index / 10 / 4, column: index % 10 / 3 };
            let picture = painter.paint(&painter.grid.whole(), block);
            assert_eq!(picture.rgba[4 * (pixel.row * picture.width + pixel.column)..][..3], colour);
            assert_eq!(painter.cell_at(&painter.grid.whole(), block, pixel), painter.grid.cell_of(index));
        }
    }
}

#[test]
fn an_image_is_on_the_scale_that_its_numbers_suggest() {
    assert_eq!(saved_image(vec![3_u8, 10], &[1, 2]), [3, 10]);
    assert_eq!(saved_image(vec![3.2_f32, 199.7], &[1, 2]), [3, 200]);
    assert_eq!(saved_image(vec![0.0_f32, 0.2], &[1, 2]), [0, 51]);
    assert_eq!(saved_image(vec![0_u32, 1], &[1, 2]), [0, 255]);
    assert_eq!(saved_image(vec![-5000_i32, 0, 20_000], &[1, 3]), [0, 51, 255]);
    assert_eq!(saved_image(vec![10_u8, 20, 30, 40, 50, 60], &[1, 3, 1, 2]), [10, 30, 50, 20, 40, 60]);
}
