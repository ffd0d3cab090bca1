//! Spheres with shadows and reflections.

use squall::prelude::*;

#[derive(Clone, Copy)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    colour: Vec3,
}

const SCENE: [Sphere; 3] = [
    Sphere { centre: Vec3::new(-0.9, 0.0, 4.0), radius: 0.8, colour: Vec3::new(0.9, 0.2, 0.2) },
    Sphere { centre: Vec3::new(0.8, -0.2, 3.4), radius: 0.6, colour: Vec3::new(0.2, 0.4, 0.9) },
    Sphere { centre: Vec3::new(0.0, -20.8, 4.0), radius: 20.0, colour: Vec3::new(0.7, 0.7, 0.6) },
];
const SKY: Vec3 = Vec3::new(0.6, 0.75, 0.95);
const MIRRORED: f32 = 0.3;

impl Sphere {
    /// How far along a ray it is first met.
    fn distance(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let offset = self.centre - origin;
        let along = offset.dot(direction);
        let depth = along * along - offset.length_squared() + self.radius * self.radius;
        (depth > 0.0).then(|| along - depth.sqrt()).filter(|distance| *distance >= 0.01)
    }
}

/// The nearest sphere along a ray, and how far it is.
fn trace(origin: Vec3, direction: Vec3) -> Option<(Sphere, f32)> {
    let hits =
        SCENE.into_iter().filter_map(|sphere| Some((sphere, sphere.distance(origin, direction)?)));
    hits.min_by(|(_, a), (_, b)| a.total_cmp(b))
}

#[kernel]
pub fn render(#[input(512)] size: usize, #[input(zeros(size, size, 3))] image: &mut [Vec3]) {
    let sun = Vec3::new(1.0, 2.0, -1.0).normalize();
    for row in parallel(0..size) {
        for col in parallel(0..size) {
            let mut direction =
                Vec3::new(col as f32 / size as f32 - 0.5, 0.5 - row as f32 / size as f32, 1.0)
                    .normalize();
            let (mut origin, mut light, mut weight) = (Vec3::ZERO, Vec3::ZERO, 1.0);
            for _ in 0..3 {
                let Some((sphere, distance)) = trace(origin, direction) else {
                    light += SKY * weight;
                    break;
                };
                origin += direction * distance;
                let normal = (origin - sphere.centre).normalize();
                let lit = if trace(origin, sun).is_some() { 0.0 } else { normal.dot(sun).max(0.0) };
                light += sphere.colour * (weight * (1.0 - MIRRORED) * (0.2 + 0.8 * lit));
                direction -= normal * (2.0 * direction.dot(normal));
                weight *= MIRRORED;
            }
            image[row * size + col] = light;
        }
    }
}
