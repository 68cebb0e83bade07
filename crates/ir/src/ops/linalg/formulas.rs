//! The contractions, convolutions and poolings, each as a formula in the manner of `einsum`.

use super::bodies::Body::{self, *};
use crate::verify::{Verdict, ensure};
use crate::{AffineExpr, AffineMap};

/// `input,filter->output`, with a letter per loop. In the input, `d`, `h` and `w` slide: each stands for
/// its own loop times a stride, plus the loop of its capital times a dilation.
pub(super) struct Formula(pub &'static str);

pub(super) const FORMULAS: &[(&str, &str, Body)] = &[
    ("linalg.dot", "k,k->", Product),
    ("linalg.matvec", "mk,k->m", Product),
    ("linalg.vecmat", "k,kn->n", Product),
    ("linalg.matmul", "mk,kn->mn", Product),
    ("linalg.matmul_transpose_a", "km,kn->mn", Product),
    ("linalg.matmul_transpose_b", "mk,nk->mn", Product),
    ("linalg.quantized_matmul", "mk,kn->mn", Quantized),
    ("linalg.batch_matvec", "bmk,bk->bm", Product),
    ("linalg.batch_vecmat", "bk,bkn->bn", Product),
    ("linalg.batch_matmul", "bmk,bkn->bmn", Product),
    ("linalg.batch_matmul_transpose_a", "bkm,bkn->bmn", Product),
    ("linalg.batch_matmul_transpose_b", "bmk,bnk->bmn", Product),
    ("linalg.quantized_batch_matmul", "bmk,bkn->bmn", Quantized),
    ("linalg.batch_reduce_matmul", "bmk,bkn->mn", Product),
    ("linalg.mmt4d", "MKmk,NKnk->MNmn", Product),
    ("linalg.batch_mmt4d", "bMKmk,bNKnk->bMNmn", Product),
    ("linalg.conv_1d", "w,W->w", Product),
    ("linalg.conv_2d", "hw,HW->hw", Product),
    ("linalg.conv_3d", "dhw,DHW->dhw", Product),
    ("linalg.conv_1d_nwc_wcf", "nwc,Wcf->nwf", Product),
    ("linalg.conv_1d_ncw_fcw", "ncw,fcW->nfw", Product),
    ("linalg.conv_2d_nhwc_hwcf", "nhwc,HWcf->nhwf", Product),
    ("linalg.conv_2d_nhwc_hwcf_q", "nhwc,HWcf->nhwf", Quantized),
    ("linalg.conv_2d_nhwc_fhwc", "nhwc,fHWc->nhwf", Product),
    ("linalg.conv_2d_nhwc_fhwc_q", "nhwc,fHWc->nhwf", Quantized),
    ("linalg.conv_2d_nchw_fchw", "nchw,fcHW->nfhw", Product),
    ("linalg.conv_2d_nchw_fchw_q", "nchw,fcHW->nfhw", Quantized),
    ("linalg.conv_2d_ngchw_fgchw", "ngchw,fgcHW->ngfhw", Product),
    ("linalg.conv_2d_ngchw_gfchw", "ngchw,gfcHW->ngfhw", Product),
    ("linalg.conv_2d_ngchw_gfchw_q", "ngchw,gfcHW->ngfhw", Quantized),
    ("linalg.conv_2d_nhwgc_gfhwc", "nhwgc,gfHWc->nhwgf", Product),
    ("linalg.conv_2d_nhwgc_gfhwc_q", "nhwgc,gfHWc->nhwgf", Quantized),
    ("linalg.conv_3d_ndhwc_dhwcf", "ndhwc,DHWcf->ndhwf", Product),
    ("linalg.conv_3d_ndhwc_dhwcf_q", "ndhwc,DHWcf->ndhwf", Quantized),
    ("linalg.conv_3d_ncdhw_fcdhw", "ncdhw,fcDHW->nfdhw", Product),
    ("linalg.depthwise_conv_1d_nwc_wc", "nwc,Wc->nwc", Product),
    ("linalg.depthwise_conv_1d_ncw_cw", "ncw,cW->ncw", Product),
    ("linalg.depthwise_conv_1d_nwc_wcm", "nwc,Wcm->nwcm", Product),
    ("linalg.depthwise_conv_2d_nhwc_hwc", "nhwc,HWc->nhwc", Product),
    ("linalg.depthwise_conv_2d_nhwc_hwc_q", "nhwc,HWc->nhwc", Quantized),
    ("linalg.depthwise_conv_2d_nchw_chw", "nchw,cHW->nchw", Product),
    ("linalg.depthwise_conv_2d_nhwc_hwcm", "nhwc,HWcm->nhwcm", Product),
    ("linalg.depthwise_conv_2d_nhwc_hwcm_q", "nhwc,HWcm->nhwcm", Quantized),
    ("linalg.depthwise_conv_3d_ndhwc_dhwc", "ndhwc,DHWc->ndhwc", Product),
    ("linalg.depthwise_conv_3d_ncdhw_cdhw", "ncdhw,cDHW->ncdhw", Product),
    ("linalg.depthwise_conv_3d_ndhwc_dhwcm", "ndhwc,DHWcm->ndhwcm", Product),
    ("linalg.pooling_nwc_sum", "nwc,W->nwc", Body::SUM),
    ("linalg.pooling_nwc_max", "nwc,W->nwc", Body::MAX),
    ("linalg.pooling_nwc_min", "nwc,W->nwc", Body::MIN),
    ("linalg.pooling_nwc_max_unsigned", "nwc,W->nwc", Body::MAX_UNSIGNED),
    ("linalg.pooling_nwc_min_unsigned", "nwc,W->nwc", Body::MIN_UNSIGNED),
    ("linalg.pooling_ncw_sum", "ncw,W->ncw", Body::SUM),
    ("linalg.pooling_ncw_max", "ncw,W->ncw", Body::MAX),
    ("linalg.pooling_nhwc_sum", "nhwc,HW->nhwc", Body::SUM),
    ("linalg.pooling_nhwc_max", "nhwc,HW->nhwc", Body::MAX),
    ("linalg.pooling_nhwc_min", "nhwc,HW->nhwc", Body::MIN),
    ("linalg.pooling_nhwc_max_unsigned", "nhwc,HW->nhwc", Body::MAX_UNSIGNED),
    ("linalg.pooling_nhwc_min_unsigned", "nhwc,HW->nhwc", Body::MIN_UNSIGNED),
    ("linalg.pooling_nchw_sum", "nchw,HW->nchw", Body::SUM),
    ("linalg.pooling_nchw_max", "nchw,HW->nchw", Body::MAX),
    ("linalg.pooling_ndhwc_sum", "ndhwc,DHW->ndhwc", Body::SUM),
    ("linalg.pooling_ndhwc_max", "ndhwc,DHW->ndhwc", Body::MAX),
    ("linalg.pooling_ndhwc_min", "ndhwc,DHW->ndhwc", Body::MIN),
];

const SLIDING: &str = "dhw";

impl Formula {
    /// The loops are those of the output, and then the rest in the order of the input's dimensions.
    pub fn maps(
        &self,
        body: Body,
        strides: Option<Vec<i64>>,
        dilations: Option<Vec<i64>>,
    ) -> Verdict<Vec<AffineMap>> {
        let (input, rest) = self.0.split_once(',').expect("a formula has two inputs");
        let (filter, output) = rest.split_once("->").expect("a formula has an output");
        let sliding: String = input.matches(|letter| SLIDING.contains(letter)).collect();
        let window =
            |letter: char| if sliding.contains(letter) { letter.to_ascii_uppercase() } else { letter };
        let loops: String = output
            .chars()
            .chain(input.chars().map(window).filter(|&letter| !output.contains(letter)))
            .collect();
        let dim = |letter: char| AffineExpr::Dim(loops.find(letter).expect("every letter is a loop"));
        let [strides, dilations] =
            [strides, dilations].map(|steps| steps.unwrap_or_else(|| vec![1; sliding.len()]));
        ensure!(
            strides.len() == sliding.len() && dilations.len() == sliding.len(),
            "expected {} strides and dilations",
            sliding.len()
        );
        let position = |letter: char| match sliding.find(letter) {
            Some(at) => {
                dim(letter) * AffineExpr::Constant(strides[at])
                    + dim(window(letter)) * AffineExpr::Constant(dilations[at])
            }
            None => dim(letter),
        };
        let zero_points = vec![Vec::new(); if body == Quantized { 2 } else { 0 }];
        let inputs = [input.chars().map(position).collect(), filter.chars().map(dim).collect()];
        let results = inputs.into_iter().chain(zero_points).chain([output.chars().map(dim).collect()]);
        Ok(results.map(|results| AffineMap::new(loops.len(), results)).collect())
    }
}
